//! The module's settings, policy and version, and what it knows of its server.

pub mod cluster;
pub mod policy;
pub mod release;
pub mod settings;
pub mod version;
