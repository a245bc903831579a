//! The module's settings, and what it knows of each server release.

pub mod release;
pub mod settings;
