//! A setting that is a list.

/// Its items, which spaces or commas separate.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c: char| c.is_whitespace() || c == ',').filter(|item| !item.is_empty())
}

/// Equal for lists of the same items, in any order.
pub fn digest(list: &str) -> u64 {
    items(list).map(|item| digest_of_item(item.as_bytes())).fold(0, u64::wrapping_add)
}

pub fn digest_of_item(item: &[u8]) -> u64 {
    murmur3::murmur3_x64_128_of_slice(item, 1) as u64
}
