//! What a column can hold, and what such columns are usually called.

/// Those that are not skipped can be named in `--column`.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Field {
    Url,
    Code,
    /// A whole short link, whose path is the code.
    Short,
    /// More short links to the same URL.
    #[value(skip)]
    MoreShort,
    Domain,
    Namespace,
    Title,
    Tags,
    Visits,
    Created,
    Status,
    Disabled,
    Enabled,
    Expires,
    NotBefore,
    NotAfter,
    MaxVisits,
    Fallback,
    /// In plain text.
    Password,
    NoCase,
    Exact,
    Ios,
    Android,
    Desktop,
    /// An object from country to URL.
    Geo,
    /// An array of conditions with their URLs.
    Targets,
    /// The opposite of `Exact`.
    #[value(skip)]
    ForwardsQuery,
    /// Where the link leads once it has expired.
    #[value(skip)]
    AfterExpiry,
    /// When the link is deleted, even if it has such a URL.
    #[value(skip)]
    Removal,
    /// A visit limit, of which the file does not say how much is used.
    #[value(skip)]
    UncountedLimit,
    /// An array of URLs with their percentages.
    #[value(skip)]
    Splits,
    /// If a row has this column, its `Splits` hold only until that time.
    #[value(skip)]
    SplitsEnd,
    #[value(skip)]
    SplitUrl,
    #[value(skip)]
    SplitPercent,
}

pub const FIELD_COUNT: usize = Field::SplitPercent as usize + 1;

impl Field {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Created | Self::Expires | Self::NotBefore | Self::NotAfter)
    }
}

/// As [`simplified`] gives them. If a file has two names of a field, the earlier wins.
#[rustfmt::skip]
const USUAL_NAMES: &[(Field, &str)] = &[
    (Field::Url, "longurl destinationurl originalurl targeturl longlink destination target url"),
    (Field::Code, "shortcode code keyword slug alias backhalf address key"),
    (Field::Short, "shorturl shortlink bitlink link source"),
    (Field::MoreShort, "customlink customlinks custombitlinks"),
    (Field::Domain, "domain"),
    (Field::Namespace, "namespace"),
    (Field::Title, "title description"),
    (Field::Tags, "tags tag"),
    (Field::Visits, "visits visitcount visitscount clicks totalclicks engagements totalengagements hits \
        totalvisits clickcount clickscount hitcount accesscount views viewcount uses usecount opens opencount"),
    (Field::Created, "createdat created datecreated creationdate timestamp date"),
    (Field::Status, "status"),
    (Field::Disabled, "disabled disabledat"),
    (Field::Enabled, "enabled active isactive"),
    (Field::Expires, "expires expiresat expirein validuntil expiry expiration expirationdate expirydate \
        expirytime expirationtime expiretime expireat expiredate expireson"),
    (Field::NotBefore, "notbefore validsince validfrom"),
    (Field::NotAfter, "notafter"),
    (Field::MaxVisits, "maxvisits maxclicks clickslimit"),
    (Field::Fallback, "fallback"),
    (Field::AfterExpiry, "expiredurl expirationurl expiryurl"),
    (Field::Ios, "ios iosurl iphoneurl"),
    (Field::Android, "android androidurl"),
    (Field::Desktop, "desktopurl"),
    (Field::Geo, "geo"),
    (Field::Targets, "targets"),
];

/// A column whose name has a word that starts like one of these may restrict links.
const RESTRICTING_WORDS: &str = "pass pw pin secret token priva protect restrict access allow deny \
    lock block banned disabl inactiv revok suspend delet status state visib limit max quota remain \
    left expir valid until ttl end start geo rule apple google";

/// In lower case, with letters and digits only, and without a remark such as "(UTC)".
pub fn simplified(name: &str) -> String {
    let name = name.split('(').next().unwrap_or(name);
    name.chars().filter(|it| it.is_alphanumeric()).map(|it| it.to_ascii_lowercase()).collect()
}

/// With its rank among all usual names.
pub fn usual(name: &str) -> Option<(Field, usize)> {
    let key = simplified(name);
    let all =
        USUAL_NAMES.iter().flat_map(|(field, names)| names.split(' ').map(|name| (*field, name)));
    let (rank, (field, _)) = all.enumerate().find(|(_, (_, name))| *name == key)?;
    // "Clicks (limit)" holds no clicks, but "Expires (end of day)" holds an expiry.
    let is_changed = name.split_once('(').is_some_and(|(_, remark)| may_restrict(remark))
        && matches!(field, Field::Visits | Field::Created | Field::Short | Field::Code);
    (!is_changed).then_some((field, rank))
}

/// Words are set apart as in `open_limit`, `Open limit` or `openLimit`.
pub fn may_restrict(name: &str) -> bool {
    let before = [' '].into_iter().chain(name.chars());
    name.char_indices().zip(before).any(|((at, first), before)| {
        let starts_word = !before.is_alphabetic() || before.is_lowercase() && first.is_uppercase();
        let starts = |word: &str| {
            name[at..].get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
        };
        starts_word && RESTRICTING_WORDS.split(' ').any(starts) || starts("password")
    })
}
