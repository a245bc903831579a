//! A setting that is a list.

/// Its items, which spaces or commas separate.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || c == ',').filter(|item| !item.is_empty())
}
