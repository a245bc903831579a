//! What other shorteners call their columns.

use std::collections::HashMap;
use std::sync::LazyLock;

use shorten_core::link::Rule;

/// What a column can hold, besides a rule.
#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Url,
    Code,
    ShortLink,
    CustomLinks,
    Domain,
    Visits,
    Created,
    Status,
    Disabled,
    Enabled,
    /// Where the link leads once it has expired.
    AfterExpiry,
    /// When the link is deleted, even if it has such a URL.
    Removal,
    Ios,
    Android,
    Desktop,
    Countries,
    Kind,
    Namespace,
    Owned,
    LastId,
    Id,
    HexId,
    CreatedUs,
    Creator,
    Shared,
    Stats,
}

/// The names that the first release knew, and then the others. They are in lower case, with
/// letters and digits only. If a file has two names of a field, the earlier wins.
type ColumnNames = [&'static str; 2];

const FIELDS: [(Field, ColumnNames); 26] = [
    (
        Field::Url,
        ["longurl destinationurl originalurl targeturl longlink destination target url", "long"],
    ),
    (Field::Code, ["shortcode code keyword slug alias backhalf address key", "short path"]),
    (Field::ShortLink, ["shorturl shortlink bitlink link source", ""]),
    (Field::CustomLinks, ["customlink customlinks custombitlinks", ""]),
    (Field::Domain, ["domain", ""]),
    (
        Field::Visits,
        [
            "visits visitssummarytotal visitcount visitscount clicks totalclicks engagements \
             totalengagements hits",
            "totalvisits clickcount clickscount hitcount accesscount views viewcount \
             uses usecount opens opencount",
        ],
    ),
    (Field::Created, ["createdat created datecreated creationdate timestamp date", ""]),
    (Field::Status, ["status", ""]),
    (Field::Disabled, ["disabled disabledat", ""]),
    (Field::Enabled, ["enabled active isactive", ""]),
    (Field::AfterExpiry, ["", "expiredurl expirationurl expiryurl"]),
    (Field::Removal, ["", "ttl"]),
    (Field::Ios, ["", "ios iosurl iphoneurl devicelongurlsios"]),
    (Field::Android, ["", "android androidurl devicelongurlsandroid"]),
    (Field::Desktop, ["", "desktopurl devicelongurlsdesktop"]),
    (Field::Countries, ["", "geo"]),
    (Field::Kind, ["kind", ""]),
    (Field::Namespace, ["namespace", ""]),
    (Field::Owned, ["owned", ""]),
    (Field::LastId, ["lastid", ""]),
    (Field::Id, ["", "id"]),
    (Field::HexId, ["", "idhex"]),
    (Field::CreatedUs, ["", "createdus"]),
    (Field::Creator, ["", "creator"]),
    (Field::Shared, ["", "shared"]),
    (Field::Stats, ["", "stats"]),
];

fn names_of(rule: Rule) -> ColumnNames {
    match rule {
        Rule::Expiry => [
            "expires expiresat expirein validuntil metavaliduntil expiry expiration expirationdate \
             expirydate",
            "expirytime expirationtime expiretime expireat expiredate expireson",
        ],
        Rule::NotBefore => ["notbefore validsince metavalidsince", "validfrom"],
        Rule::MaxVisits => ["maxvisits metamaxvisits maxclicks", "clickslimit"],
        Rule::Title => ["title description", "notes"],
        Rule::Tags => ["tags tag", ""],
        Rule::NotAfter => ["", "notafter"],
        Rule::Fallback => ["", "fallback"],
        Rule::Targets => ["", "targets"],
        Rule::NoCase => ["", "nocase"],
        Rule::Exact => ["", "exact"],
        Rule::Password => ["", "passwordhash"],
    }
}

/// A [`Field`] or a [`Rule`].
pub trait Column: Copy {
    fn index(self) -> usize;
}

impl Column for Field {
    fn index(self) -> usize {
        self as usize
    }
}

impl Column for Rule {
    fn index(self) -> usize {
        FIELDS.len() + self as usize
    }
}

pub const COLUMNS: usize = FIELDS.len() + Rule::ALL.len();

#[derive(Clone, Copy)]
pub struct ColumnMatch {
    /// The [`Column::index`] of what the column holds.
    pub index: usize,
    /// The lowest wins.
    pub rank: usize,
    pub is_of_first_release: bool,
}

/// `key` is a [`simplified`] name.
pub fn meaning(key: &str) -> Option<ColumnMatch> {
    static MEANINGS: LazyLock<HashMap<&str, ColumnMatch>> = LazyLock::new(|| {
        let fields = FIELDS.map(|(field, names)| (field.index(), names));
        let rules = Rule::ALL.iter().map(|&rule| (rule.index(), names_of(rule)));
        let mut meanings = HashMap::new();
        for (index, [first, later]) in fields.into_iter().chain(rules) {
            for (names, is_of_first_release) in [(first, true), (later, false)] {
                for name in names.split_whitespace() {
                    let rank = meanings.len();
                    meanings.insert(name, ColumnMatch { index, rank, is_of_first_release });
                }
            }
        }
        meanings
    });
    MEANINGS.get(key).copied()
}

/// Drops a remark such as "(UTC)" too.
pub fn simplified(name: &str) -> String {
    let name = name.split('(').next().unwrap_or(name);
    let kept = name.chars().filter(|character| character.is_alphanumeric());
    kept.map(|character| character.to_ascii_lowercase()).collect()
}

/// The sources that mean something of their own by a common name or value.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    OwnExport,
    Chhoto,
    Golink,
    ShortIo,
    Other,
}

impl Dialect {
    pub fn of(keys: &[String]) -> Self {
        let has = |name: &str| keys.iter().any(|key| key == name);
        let has_only_path =
            || has("path") && !["shorturl", "shortlink", "link"].into_iter().any(has);
        if has("kind") && has("owned") {
            Self::OwnExport
        } else if has("shortlink") && has("longlink") {
            Self::Chhoto
        } else if has("short") && has("long") {
            Self::Golink
        } else if has("originalurl")
            && (has("idstring") || has("secureshorturl") || has_only_path())
        {
            Self::ShortIo
        } else {
            Self::Other
        }
    }

    /// Whether `key` has its [`meaning`] in this layout.
    pub fn uses(self, key: &str) -> bool {
        match key {
            "kind" | "owned" | "lastid" | "id" | "idhex" => self == Self::OwnExport,
            "createdus" | "creator" | "shared" | "stats" => self == Self::OwnExport,
            "nocase" | "exact" | "passwordhash" => self == Self::OwnExport,
            "notes" => self == Self::Chhoto,
            "short" | "long" => self == Self::Golink,
            "path" | "ttl" => self == Self::ShortIo,
            // There it says how the link was made.
            "source" => self != Self::ShortIo,
            _ => true,
        }
    }
}
