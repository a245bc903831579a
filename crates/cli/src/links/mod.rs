//! Links and namespaces as the module's commands show them.

pub mod link;
pub mod namespace;
