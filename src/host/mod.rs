//! The module's place in its server: settings, the policy, what is known of the server, background
//! work, INFO and unloading.

pub mod background;
pub mod categories;
pub mod clock;
pub mod deny_file;
pub mod eviction;
pub mod full_scan;
pub mod info;
pub mod policy;
pub mod server;
pub mod settings;
pub mod unload;
