//! What other shorteners call their columns. Layouts differ in nothing else that matters here.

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
    Kind,
    Namespace,
    Owned,
    LastId,
}

/// In lower case, letters and digits only. If a file has two names of a field, the earlier wins.
const NAMES: [(Field, &str); 14] = [
    (Field::Url, "longurl destinationurl originalurl targeturl longlink destination target url"),
    (Field::Code, "shortcode code keyword slug alias backhalf address key"),
    (Field::ShortLink, "shorturl shortlink bitlink link source"),
    (Field::CustomLinks, "customlink customlinks custombitlinks"),
    (Field::Domain, "domain"),
    (
        Field::Visits,
        "visits visitcount visitscount clicks totalclicks engagements totalengagements hits",
    ),
    (Field::Created, "createdat created datecreated creationdate timestamp date"),
    (Field::Status, "status"),
    (Field::Disabled, "disabled disabledat"),
    (Field::Enabled, "enabled active isactive"),
    (Field::Kind, "kind"),
    (Field::Namespace, "namespace"),
    (Field::Owned, "owned"),
    (Field::LastId, "lastid"),
];

fn names_of(rule: Rule) -> &'static str {
    match rule {
        Rule::Expiry => {
            "expires expiresat expirein validuntil expiry expiration expirationdate expirydate"
        }
        Rule::NotBefore => "notbefore validsince",
        Rule::MaxVisits => "maxvisits maxclicks",
        Rule::Title => "title description",
        Rule::Tags => "tags tag",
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
        NAMES.len() + self as usize
    }
}

const COLUMNS: usize = NAMES.len() + Rule::ALL.len();

/// Every column with one of these in its name counts: overlooking one would open a locked link.
const LOCKS: [(&str, &str); 4] = [
    ("banned", "banned"),
    ("blocked", "banned"),
    ("password", "protected by a password"),
    ("protected", "protected by a password"),
];

pub const URL_NAMES: &str = "\"url\", \"long url\", \"destination url\" or \"target\"";

/// Where each field is among the cells of a row.
pub struct Columns {
    names: Vec<String>,
    places: [Option<usize>; COLUMNS],
    /// The places of the columns that can lock a link, and the reason that each gives.
    pub locks: Vec<(usize, &'static str)>,
}

impl Columns {
    pub fn new(names: Vec<String>) -> Self {
        let keys: Vec<String> = names.iter().map(|name| simplified(name)).collect();
        let mut places = [None; COLUMNS];
        let fields = NAMES.map(|(field, spellings)| (field.index(), spellings));
        let rules = Rule::ALL.iter().map(|&rule| (rule.index(), names_of(rule)));
        for (index, spellings) in fields.into_iter().chain(rules) {
            let place = |spelling| keys.iter().position(|key| key == spelling);
            places[index] = spellings.split(' ').find_map(place);
        }
        let lock = |key: &String| LOCKS.into_iter().find(|(word, _)| key.contains(word));
        let locks = keys
            .iter()
            .enumerate()
            .filter_map(|(place, key)| Some((place, lock(key)?.1)))
            .collect();
        let mut columns = Self { names, places, locks };
        if !columns.is_own_export() {
            for field in [Field::Kind, Field::Owned, Field::LastId] {
                columns.places[field.index()] = None;
            }
        }
        columns
    }

    pub fn place(&self, column: impl Column) -> Option<usize> {
        self.places[column.index()]
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn is_own_export(&self) -> bool {
        self.place(Field::Kind).is_some() && self.place(Field::Owned).is_some()
    }

    /// How many cells a row needs to have every field.
    pub fn needed(&self) -> usize {
        self.used().max().map_or(0, |last| last + 1)
    }

    pub fn unused(&self) -> impl Iterator<Item = &str> {
        let names = self.names.iter().enumerate();
        names
            .filter(|(place, name)| !name.is_empty() && self.used().all(|used| used != *place))
            .map(|(_, name)| name.as_str())
    }

    fn used(&self) -> impl Iterator<Item = usize> {
        self.places.iter().flatten().copied().chain(self.locks.iter().map(|&(place, _)| place))
    }

    /// A name that two columns share, of which only one could be used.
    pub fn ambiguous(&self) -> Option<&str> {
        let mut used = self.places.iter().flatten().map(|&place| &self.names[place]);
        let is_repeated =
            |name: &&String| self.unused().any(|other| simplified(other) == simplified(name));
        used.find(is_repeated).map(String::as_str)
    }
}

/// Drops a remark such as "(UTC)" too.
fn simplified(name: &str) -> String {
    let name = name.split('(').next().unwrap_or(name);
    let kept = name.chars().filter(|character| character.is_alphanumeric());
    kept.map(|character| character.to_ascii_lowercase()).collect()
}
