//! The reply to a click. The gateway asks for it as one string: reading seven elements would
//! take a thirteenth of its time.

use crate::packed::{self, Marker, Packer};

const MARKER: Marker = b"\0R1\0";

#[derive(Debug, PartialEq)]
pub struct ClickReply<T> {
    pub status: u16,
    pub location: Option<T>,
    pub outcome: T,
    pub id: Option<T>,
    pub next_code: Option<T>,
    /// `None` if the site belongs to no namespace.
    pub namespace: Option<T>,
    /// What keeps the server from counting visits now.
    pub obstacle: Option<T>,
}

impl ClickReply<&[u8]> {
    /// What follows the status, in order.
    #[inline]
    pub fn texts(&self) -> [Option<&[u8]>; 6] {
        [self.location, Some(self.outcome), self.id, self.next_code, self.namespace, self.obstacle]
    }

    /// A field's tag is its place in the reply.
    #[inline]
    pub fn pack(&self) -> Vec<u8> {
        let mut packer = Packer::new(MARKER, 128 + self.location.map_or(0, <[u8]>::len));
        packer.number(0, self.status.into(), b"");
        for (tag, text) in (1..).zip(self.texts()) {
            text.inspect(|text| packer.field(tag, text));
        }
        packer.finish()
    }
}

impl<T> ClickReply<T> {
    /// `keep` makes a field of a part of `bytes`.
    pub fn unpack<'a>(bytes: &'a [u8], keep: impl Fn(&'a [u8]) -> T) -> Option<Self> {
        let mut fields = [None; 7];
        packed::unpack(MARKER, bytes, |tag, value| {
            fields.get_mut(usize::from(tag)).map(|field| *field = Some(&bytes[value]))
        })?;
        let [status, texts @ ..] = fields;
        let status = packed::whole_number(status?)?.try_into().ok()?;
        let [location, outcome, id, next_code, namespace, obstacle] = texts.map(|it| it.map(&keep));
        Some(Self { status, location, outcome: outcome?, id, next_code, namespace, obstacle })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_field_and_a_missing_one_come_back_as_they_were() {
        let reply = ClickReply::<&[u8]> {
            status: 302,
            location: Some(b"https://a.example/"),
            outcome: b"counted",
            id: Some(b"\0\xff"),
            next_code: None,
            namespace: Some(b""),
            obstacle: None,
        };
        assert_eq!(ClickReply::unpack(&reply.pack(), |text| text), Some(reply));
    }
}
