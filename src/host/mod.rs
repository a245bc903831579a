//! The module's place in its server: settings, what is known of the server, INFO and unloading.

pub mod info;
pub mod server;
pub mod settings;
pub mod unload;
