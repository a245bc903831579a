//! The console: pages for people, rendered from the templates in crates/cli/templates/console.

mod assets;
mod change;
mod chart;
mod context;
mod display;
mod find;
mod form;
mod link;
mod sessions;
mod sign_in;

use axum::routing::{get, post};
use axum::{Router, middleware};

use super::access::Authenticator;
use super::problem::Problem;
use super::setup::GatewayBase;
use sessions::Console;

pub fn routes(authenticator: Authenticator, gateway: Option<GatewayBase>) -> Router {
    let console = Console::new(authenticator, gateway);
    Router::new()
        .route("/", get(change::new_page))
        .route("/links", get(find::find).post(change::create))
        .route("/links/{code}", get(link::show))
        .route("/links/{code}/qr.svg", get(link::qr_code))
        .route("/links/{code}/edit", get(change::edit_page).post(change::edit))
        .route("/links/{code}/state", post(change::set_state))
        .route("/links/{code}/delete", get(change::delete_page).post(change::delete))
        .method_not_allowed_fallback(async || Problem::wrong_method())
        .fallback(async || Problem::no_page())
        .layer(middleware::from_fn_with_state(console.clone(), context::middleware))
        .route("/sign-in", get(sign_in::show).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .merge(assets::routes())
        .with_state(console)
}
