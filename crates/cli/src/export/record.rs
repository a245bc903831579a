//! One line of an export.

use anyhow::Result;
use jiff::SignedDuration;
use jiff::civil::{DateTime, date};
use serde::Serialize;

use super::keys::Key;
use crate::links::link::Link;
use crate::text::spreadsheet::guard;

const HEADER: &str = "kind,namespace,code,url,status,owned,visits,created,expires,notbefore,\
                      maxvisits,title,tags,last_id\n";
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Csv,
    Jsonl,
}

#[derive(Default, Serialize)]
pub struct Record<'a> {
    kind: &'static str,
    namespace: &'a str,
    code: &'a str,
    url: Option<String>,
    status: Option<&'static str>,
    owned: Option<bool>,
    visits: Option<u64>,
    created: Option<String>,
    expires: Option<String>,
    notbefore: Option<String>,
    maxvisits: Option<u64>,
    title: Option<String>,
    tags: Vec<String>,
    /// Text, because many JSON readers round a number of 63 bits.
    last_id: Option<String>,
}

impl<'a> Record<'a> {
    pub fn link(key: &Key<'a>, link: Link) -> Option<Self> {
        Some(Self {
            kind: "link",
            namespace: key.namespace,
            code: key.name,
            url: Some(String::from_utf8(link.url).ok()?),
            status: Some(link.status.name()),
            owned: Some(link.owned),
            visits: Some(link.visits),
            created: link.created.map(SignedDuration::from_secs).map(time),
            expires: link.expires_ms.map(SignedDuration::from_millis).map(time),
            notbefore: link.not_before.map(SignedDuration::from_secs).map(time),
            maxvisits: link.max_visits,
            title: link.title,
            tags: link.tags,
            last_id: None,
        })
    }

    pub fn counter(key: &Key<'a>, last_id: u64) -> Self {
        Self {
            kind: "counter",
            namespace: key.namespace,
            code: key.name,
            last_id: Some(last_id.to_string()),
            ..Self::default()
        }
    }

    /// In the order of [`HEADER`].
    fn cells(&self) -> Result<[String; 14]> {
        fn text(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        Ok([
            self.kind.into(),
            self.namespace.into(),
            self.code.into(),
            text(self.url.as_ref()),
            text(self.status),
            text(self.owned),
            text(self.visits),
            text(self.created.as_ref()),
            text(self.expires.as_ref()),
            text(self.notbefore.as_ref()),
            text(self.maxvisits),
            text(self.title.as_ref()),
            tags_cell(&self.tags)?,
            text(self.last_id.as_ref()),
        ])
    }
}

impl Format {
    pub fn header(self) -> &'static str {
        match self {
            Self::Csv => HEADER,
            Self::Jsonl => "",
        }
    }

    pub fn render(self, records: &[Record]) -> Result<Vec<u8>> {
        let mut lines = Vec::new();
        match self {
            Self::Csv => {
                let mut table = csv::Writer::from_writer(&mut lines);
                for record in records {
                    for cell in record.cells()? {
                        table.write_field(guard(&cell).as_bytes())?;
                    }
                    table.write_record(None::<&[u8]>)?;
                }
                table.flush()?;
            }
            Self::Jsonl => {
                for record in records {
                    serde_json::to_writer(&mut lines, record)?;
                    lines.push(b'\n');
                }
            }
        }
        Ok(lines)
    }
}

fn time(since_epoch: SignedDuration) -> String {
    format!("{}Z", EPOCH.saturating_add(since_epoch))
}

/// `a|b`, or a JSON array where that would not read back the same.
fn tags_cell(tags: &[String]) -> Result<String> {
    let is_simple = |tag: &String| !tag.contains(['|', ',', '[']) && tag.trim() == tag;
    Ok(match tags.iter().all(is_simple) {
        true => tags.join("|"),
        false => serde_json::to_string(tags)?,
    })
}
