//! What the routes' queries share.
//!
//! Every route refuses an unknown parameter: after `?namespace=` it would act on another link.

use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

/// The namespace. Leave it out for the default one.
#[derive(Deserialize, ToSchema)]
#[schema(pattern = "^[A-Za-z0-9_.-]{0,64}$")]
#[expect(dead_code, reason = "LinkService reads it for every route")]
pub struct NamespaceName(String);

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct NamespaceQuery {
    #[serde(rename = "ns")]
    #[param(inline)]
    _namespace: Option<NamespaceName>,
}

/// A form sends its empty fields too.
pub fn non_empty(parameter: &Option<String>) -> Option<&str> {
    parameter.as_deref().filter(|value| !value.is_empty())
}
