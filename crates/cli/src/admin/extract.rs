//! axum's extractors, refusing with a [`Problem`].

use axum::extract::rejection::{FormRejection, JsonRejection, PathRejection, QueryRejection};
use axum::extract::{Form, Json, Path, Query};
use axum_extra::extract::WithRejection;

use super::problem::Problem;

pub type JsonBody<T> = WithRejection<Json<T>, Problem>;
pub type FormBody<T> = WithRejection<Form<T>, Problem>;
pub type QueryParams<T> = WithRejection<Query<T>, Problem>;
pub type PathParams<T> = WithRejection<Path<T>, Problem>;
pub type CodeParam = PathParams<String>;

macro_rules! problem_from {
    ($($rejection:ty),+) => {$(
        impl From<$rejection> for Problem {
            fn from(rejection: $rejection) -> Self {
                Self::unreadable(rejection.status(), rejection.body_text())
            }
        }
    )+};
}

problem_from!(FormRejection, JsonRejection, PathRejection, QueryRejection);
