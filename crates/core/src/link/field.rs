//! The fields of an owned link's hash. Each rule's field has the rule's name.

/// Marks a hash as a link, and names the layout of its fields.
pub const FORMAT: &str = "format";
pub const CURRENT_FORMAT: &[u8] = b"1";
pub const URL: &str = "url";
pub const STATE: &str = "state";
pub const CREATED: &str = "created";
pub const VISITS: &str = "visits";

/// A list is stored as one text. Its items cannot have this byte.
pub const LIST_SEPARATOR: u8 = b'\n';
