//! What the OpenAPI document says beyond the routes.

use serde_json::json;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, ContentBuilder, Ref, ResponseBuilder};
use utoipa::{OpenApi, ToSchema};

use crate::admin::links::{LinkChange, NewLink, RuleChanges};
use crate::admin::problem::Problem;

const ERRORS: [(&str, &str); 9] = [
    ("400", "ERR, BADURL or BADCODE: the request is at fault."),
    ("401", "NOAUTH."),
    ("403", "NOPERM, DENIED, QUOTA, EVICTABLE or CROSSSITE."),
    ("404", "NOTFOUND."),
    ("409", "TAKEN, SHARED or STALE."),
    ("413", "TOOLARGE."),
    ("415", "BADTYPE: the body is not application/json."),
    ("429", "TOOMANY: too many sign-ins have failed."),
    ("503", "Redis cannot do it now. A change may or may not have been made."),
];

#[derive(OpenApi)]
#[openapi(
    info(
        title = "redis-shorten",
        description = "Short links. Each request runs as the Redis user in its Basic credentials."
    ),
    servers((url = "/api/v1")),
    security(("redis_user" = [])),
    components(schemas(Problem))
)]
struct ApiDoc;

/// A link as SHORTEN.INFO describes it.
#[derive(ToSchema)]
#[schema(as = Link)]
#[expect(dead_code, reason = "the module's reply is passed on as it comes")]
pub struct LinkSchema {
    code: String,
    /// This and what follows are missing for a user who may not read the link.
    url: Option<String>,
    /// The first that applies of deleted, disabled, blocked, exhausted, ended, pending and active.
    status: Option<String>,
    /// 0 for a plain link, and otherwise 1.
    owned: Option<u8>,
    /// 1 if it is or was a plain link, so that changing it needs force.
    shared: Option<u8>,
    visits: Option<u64>,
    created: Option<u64>,
    created_us: Option<u64>,
    /// The ACL user who made it, unless that was `default`.
    creator: Option<String>,
    expires_ms: Option<u64>,
    id: Option<String>,
    /// If the namespace has a base URL. Not in a list.
    short_url: Option<String>,
    /// Only in a list.
    namespace: Option<String>,
    /// Only in a list: why its statistics cannot be read.
    error: Option<String>,
    #[serde(flatten)]
    rules: RuleChanges,
}

pub fn complete(routes: openapi::OpenApi) -> serde_json::Value {
    let mut document = ApiDoc::openapi().merge_from(routes);
    let basic = SecurityScheme::Http(Http::new(HttpAuthScheme::Basic));
    document.components.get_or_insert_default().add_security_scheme("redis_user", basic);
    let paths = document.paths.paths.values_mut();
    let operations =
        paths.flat_map(|path| [&mut path.get, &mut path.post, &mut path.patch, &mut path.delete]);
    for operation in operations.flatten() {
        operation.responses.responses.extend(ERRORS.map(|(status, meaning)| {
            let problem =
                ContentBuilder::new().schema(Some(Ref::from_schema_name(Problem::name())));
            let response = ResponseBuilder::new().description(meaning);
            (status.into(), response.content("application/json", problem.build()).into())
        }));
    }
    // utoipa cannot say that a body with flattened rules has no other fields.
    let mut document = json!(document);
    for name in [NewLink::name(), LinkChange::name()] {
        document["components"]["schemas"][&*name]["unevaluatedProperties"] = false.into();
    }
    document
}
