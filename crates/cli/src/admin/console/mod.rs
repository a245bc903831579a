//! The console: pages for people, rendered from the templates in crates/cli/templates/console.

mod assets;
mod campaign;
mod confirm;
mod context;
mod creation;
mod display;
mod download;
mod editor;
mod fields;
mod form;
mod link;
mod list;
mod lookup;
mod messages;
mod middleware;
mod namespaces;
mod overview;
mod sessions;
mod sign_in;
mod state;
mod tags;
mod visits;
mod zone;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};

use super::access::Authenticator;
use super::problem::Problem;
use super::setup::GatewaySetup;
use state::Console;

pub fn routes(authenticator: Authenticator, gateway: GatewaySetup) -> Router {
    let console = Console::new(authenticator, gateway);
    Router::new()
        .route("/", get(overview::show))
        .route(namespaces::PATH, get(namespaces::show))
        .route("/tags", get(tags::show))
        .route("/tags/{action}", get(campaign::ask).post(campaign::change))
        .route("/new", get(editor::new_page).post(editor::create))
        .route("/links", get(list::show))
        .route("/links.csv", get(download::as_csv))
        .route("/links/{code}", get(link::show))
        .route("/links/{code}/qr.svg", get(link::qr_as_svg))
        .route("/links/{code}/qr.png", get(link::qr_as_png))
        .route("/links/{code}/edit", get(editor::edit_page).post(editor::edit))
        .route("/links/{code}/{action}", get(confirm::ask).post(confirm::change))
        .method_not_allowed_fallback(async || Problem::wrong_method())
        .fallback(async || Problem::no_page())
        .layer(from_fn_with_state(console.clone(), middleware::run))
        .route("/sign-in", get(sign_in::show).post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .merge(assets::routes())
        .with_state(console)
}
