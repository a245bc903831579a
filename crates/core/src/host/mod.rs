//! The module's settings and version, and what it knows of each server release.

pub mod release;
pub mod settings;
pub mod version;
