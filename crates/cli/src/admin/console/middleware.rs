//! What happens around each handler: signing in, choosing the namespace, and drawing a failure.

use std::time::Duration;

use askama::Template;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;

use super::context::{PageContext, address_in, page};
use super::fields::Fields;
use super::messages::Notice;
use super::namespaces;
use super::state::Console;
use super::zone::Zone;
use crate::admin::access::{Caller, ClientIp, Credentials};
use crate::admin::links::{LinkService, Rights, namespace_in};
use crate::admin::problem::{AdminResult, MAX_BODY_BYTES, Problem};

/// After that, the page says how far the index is, and asks again.
const PATIENCE: Duration = Duration::from_secs(2);

/// A form that has been sent. Its handler runs even if nothing can be done, to give the form back.
#[derive(Clone)]
pub struct Submission {
    pub context: PageContext,
    pub links: AdminResult<LinkService>,
    pub fields: Fields,
}

#[derive(Template)]
#[template(path = "console/problem.html")]
struct ProblemPage {
    context: PageContext,
    heading: &'static str,
    notice: Notice,
}

/// A POST's handler gets a [`Submission`], and any other a [`LinkService`] and a [`PageContext`].
pub async fn run(State(console): State<Console>, request: Request, next: Next) -> Response {
    let cookies = CookieJar::from_headers(request.headers());
    let session = console.sessions.get(&cookies);
    let mut context = PageContext {
        user: session.as_ref().map(|session| session.user.clone()),
        has_session: session.is_some(),
        zone: Zone::of_browser(&cookies),
        ..PageContext::default()
    };
    let is_form = request.method() == Method::POST;
    context.address = (!is_form).then(|| request.uri().to_string());
    let answered = async {
        context.namespace = namespace_in(request.uri())?;
        context.rights = Rights::ALL;
        let mut response = if is_form {
            submit(&console, session, &mut context, request, next).await?
        } else {
            view(&console, session, &mut context, request, next).await?
        };
        response.extensions_mut().remove::<Problem>().map_or(Ok(response), Err)
    };
    let problem = match answered.await {
        Ok(response) => return response,
        Err(problem) => problem,
    };
    let heading = match problem.status() {
        StatusCode::UNAUTHORIZED => {
            let back = context.address.as_deref().filter(|&address| address != "/");
            let sign_in = address_in("", "/sign-in", &[("next", back.unwrap_or_default())]);
            return (console.sessions.end(cookies), Redirect::to(&sign_in)).into_response();
        }
        StatusCode::NOT_FOUND => "Not found",
        StatusCode::FORBIDDEN => "Not allowed",
        StatusCode::SERVICE_UNAVAILABLE => "Not available right now",
        _ => "That did not work",
    };
    page(problem.status(), ProblemPage { context, heading, notice: Notice::of(&problem) })
}

async fn view(
    console: &Console,
    session: Option<Credentials>,
    context: &mut PageContext,
    mut request: Request,
    next: Next,
) -> AdminResult<Response> {
    let caller = console.authenticator.authenticate(session.as_ref(), None).await?;
    let links = admit(caller, context);
    context.rights = console.rights(&links).await;
    if !context.rights.any() && request.uri().path() != namespaces::PATH {
        return namespaces::lead_elsewhere(console, &links, request.uri()).await;
    }
    request.extensions_mut().insert(links);
    request.extensions_mut().insert(context.clone());
    Ok(next.run(request).await)
}

async fn submit(
    console: &Console,
    session: Option<Credentials>,
    context: &mut PageContext,
    request: Request,
    next: Next,
) -> AdminResult<Response> {
    let (mut head, body) = request.into_parts();
    let body = to_bytes(body, MAX_BODY_BYTES).await.map_err(|_| Problem::too_large())?;
    let mut fields = Fields::parse(&body);
    let typed = fields.take_credentials();
    let peer = head.extensions.get::<ClientIp>().copied().filter(|_| typed.is_some());
    let caller =
        console.authenticator.authenticate(typed.as_ref().or(session.as_ref()), peer).await;

    let cookies = match (&caller, typed) {
        (Ok(_), typed) => typed.map(|it| console.sessions.start(it, &head.headers)),
        (Err(problem), typed) => {
            context.is_signed_out = typed.is_some() || problem.error == "NOAUTH";
            None
        }
    };
    context.has_session |= cookies.is_some();
    let links = match caller {
        Ok(caller) => Ok(admit(caller, context)),
        Err(problem) if problem.error == "NOAUTH" && peer.is_none() => {
            Err(Problem::new("NOAUTH", "the session has ended"))
        }
        Err(problem) => Err(problem),
    };
    if let Ok(links) = &links {
        context.rights = console.last_known_rights(links).unwrap_or(Rights::ALL);
    }
    head.extensions.insert(Submission { context: context.clone(), links, fields });
    Ok((cookies, next.run(Request::from_parts(head, Body::empty())).await).into_response())
}

fn admit(caller: Caller, context: &mut PageContext) -> LinkService {
    context.user = Some(caller.name().into());
    LinkService { caller, namespace: context.namespace.clone(), patience: PATIENCE }
}
