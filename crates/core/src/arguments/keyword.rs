//! Every keyword of every command.

use arrayvec::ArrayVec;

/// What follows a keyword, under the name that the command's documentation gives it.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueSpec {
    Nothing,
    Text(&'static str),
    Repeatable(&'static str),
    RepeatablePair(&'static str, &'static str),
    Integer(&'static str),
    Time(&'static str),
}

impl ValueSpec {
    pub fn words(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::RepeatablePair(..) => 2,
            Self::Text(_) | Self::Repeatable(_) | Self::Integer(_) | Self::Time(_) => 1,
        }
    }

    pub fn is_repeatable(self) -> bool {
        matches!(self, Self::Repeatable(_) | Self::RepeatablePair(..))
    }
}

const LONGEST_TOKEN: usize = 13;

macro_rules! keywords {
    ($($keyword:ident $token:literal $value:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Keyword { $($keyword),+ }

        $(const _: () = assert!($token.len() <= LONGEST_TOKEN);)+

        impl Keyword {
            pub(super) const COUNT: usize = [$($token),+].len();

            pub const fn token(self) -> &'static str {
                match self { $(Self::$keyword => $token),+ }
            }

            /// The compiler turns the comparisons into a jump by length.
            fn from_uppercase(word: &[u8]) -> Option<Self> {
                $(if word == $token.as_bytes() { return Some(Self::$keyword) })+
                None
            }

            pub const fn value(self) -> ValueSpec {
                use ValueSpec::*;
                match self { $(Self::$keyword => $value),+ }
            }
        }
    };
}

keywords! {
    Ns "NS" Text("name");
    Using "USING" Text("strategy");
    Encoding "ENCODING" Text("encoding");
    Length "LENGTH" Integer("length");
    Dedupe "DEDUPE" Nothing;
    Fresh "FRESH" Nothing;
    Full "FULL" Nothing;
    Ex "EX" Integer("seconds");
    Px "PX" Integer("milliseconds");
    ExAt "EXAT" Time("unix-time-seconds");
    PxAt "PXAT" Time("unix-time-milliseconds");
    NotBefore "NOTBEFORE" Time("unix-time-seconds");
    MaxVisits "MAXVISITS" Integer("count");
    Title "TITLE" Text("text");
    Tag "TAG" Repeatable("tag");
    NotAfter "NOTAFTER" Time("unix-time-seconds");
    Fallback "FALLBACK" Text("fallback-url");
    Target "TARGET" RepeatablePair("condition", "target-url");
    NoCase "NOCASE" Nothing;
    Exact "EXACT" Nothing;
    Password "PASSWORD" Text("password");
    PasswordHash "PASSWORD_HASH" Text("hash");
    Nx "NX" Nothing;
    Id "ID" Text("id");
    Created "CREATED" Time("unix-time-seconds");
    CreatedUs "CREATED_US" Integer("unix-time-microseconds");
    Creator "CREATOR" Text("user");
    Visits "VISITS" Integer("count");
    Stats "STATS" Text("dump");
    Shared "SHARED" Nothing;
    CheckHosts "CHECKHOSTS" Nothing;
    DryRun "DRYRUN" Nothing;
    Disabled "DISABLED" Nothing;
    Retired "RETIRED" Nothing;
    Plain "PLAIN" Nothing;
    Url "URL" Text("url");
    Disable "DISABLE" Nothing;
    Enable "ENABLE" Nothing;
    Clear "CLEAR" Repeatable("rule");
    Force "FORCE" Nothing;
    Purge "PURGE" Nothing;
    Erase "ERASE" Nothing;
    Visitor "VISITOR" Text("id");
    Referrer "REFERRER" Text("host");
    Browser "BROWSER" Text("name");
    Country "COUNTRY" Text("country");
    Device "DEVICE" Text("device");
    Language "LANGUAGE" Text("language");
    Bot "BOT" Nothing;
    WithStatus "WITHSTATUS" Nothing;
    Site "SITE" Text("host-and-path");
    Query "QUERY" Text("query");
    Override "OVERRIDE" Nothing;
    Path "PATH" Text("path");
    Confirm "CONFIRM" Text("token");
    Token "TOKEN" Text("token");
    Address "ADDRESS" Text("ip");
    Agent "AGENT" Text("user-agent");
    Referer "REFERER" Text("url");
    Languages "LANGUAGES" Text("accept-language");
    Typed "TYPED" Text("first-code");
    Lowercase "LOWERCASE" Nothing;
    Base32 "BASE32" Nothing;
    Qr "QR" Nothing;
    Verbose "VERBOSE" Nothing;
    Packed "PACKED" Nothing;
    WithHash "WITHHASH" Nothing;
    Days "DAYS" Integer("days");
    Dump "DUMP" Nothing;
    Match "MATCH" Text("pattern");
    Host "HOST" Text("host");
    AllNs "ALLNS" Nothing;
    WithInfo "WITHINFO" Nothing;
    Search "SEARCH" Repeatable("text");
    Unvisited "UNVISITED" Nothing;
    By "BY" Text("created-or-visits");
    After "AFTER" Text("cursor");
    Count "COUNT" Integer("count");
}

impl Keyword {
    /// They give a link a past, so only `SHORTEN.RESTORE` takes them.
    pub const HISTORY: &[Self] = {
        use Keyword::*;
        &[Created, CreatedUs, Creator, Visits, Stats, Id, Shared, Retired, Plain]
    };

    /// MONITOR and the slow log must not show what follows them.
    pub const SECRET: &[Self] = &[Self::Address, Self::Password, Self::PasswordHash];

    #[inline]
    pub(crate) fn parse(word: &[u8]) -> Option<Self> {
        Self::from_uppercase(word).or_else(|| {
            let mut upper = ArrayVec::<u8, LONGEST_TOKEN>::try_from(word).ok()?;
            upper.make_ascii_uppercase();
            Self::from_uppercase(&upper)
        })
    }

    /// The option that an error is about. `message` is what follows the error's first word.
    pub fn leading(message: &str) -> Option<Self> {
        Self::from_uppercase(message.split([' ', ':']).next()?.as_bytes())
    }

    pub fn is(self, word: &[u8]) -> bool {
        word.eq_ignore_ascii_case(self.token().as_bytes())
    }

    /// Its place in a set of keywords. A grammar with a 129th keyword would not compile.
    pub(super) const fn bit(self) -> u128 {
        1 << self as u8
    }
}
