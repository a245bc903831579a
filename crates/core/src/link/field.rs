//! The fields of an owned link's hash. Each rule's field has the rule's name.

/// Marks a hash as a link, and names the layout of its fields.
pub const FORMAT: &str = "format";
pub const FORMAT_1: &[u8] = b"1";
/// For a link that has been given a rule that format 1 lacks.
pub const FORMAT_2: &[u8] = b"2";
pub const URL: &str = "url";
pub const STATE: &str = "state";
pub const CREATED: &str = "created";
pub const ID: &str = "id";
pub const VISITS: &str = "visits";

#[inline]
pub fn is_known_format(format: &[u8]) -> bool {
    format == FORMAT_1 || format == FORMAT_2
}

/// A list is stored as one text. Its items cannot have this byte.
pub const LIST_SEPARATOR: u8 = b'\n';
