//! Every keyword of every command.

/// What follows a keyword, under the name that the command's documentation gives it.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Nothing,
    Text(&'static str),
    Repeatable(&'static str),
    Integer(&'static str),
    Time(&'static str),
}

macro_rules! keywords {
    ($($keyword:ident $token:literal $value:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Keyword { $($keyword),+ }

        impl Keyword {
            pub const fn token(self) -> &'static str {
                match self { $(Self::$keyword => $token),+ }
            }

            pub const fn value(self) -> Value {
                use Value::*;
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
    Created "CREATED" Time("unix-time-seconds");
    Visits "VISITS" Integer("count");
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
    Bot "BOT" Nothing;
    Days "DAYS" Integer("days");
    Match "MATCH" Text("pattern");
    Host "HOST" Text("host");
    AllNs "ALLNS" Nothing;
    WithInfo "WITHINFO" Nothing;
    Count "COUNT" Integer("count");
}

impl Keyword {
    pub fn is(self, word: &[u8]) -> bool {
        word.eq_ignore_ascii_case(self.token().as_bytes())
    }

    /// Its place in a set of keywords. A grammar with a 65th keyword would not compile.
    pub(super) const fn bit(self) -> u64 {
        1 << self as u8
    }
}
