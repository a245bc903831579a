//! The shorteners whose files are known: each column that they write, and what it means.

use super::Meaning::{self, Closes, Is, Refuses, Remarks};
use super::field::Field::*;
use crate::import::values::is_set;
use crate::text::words::is_among;

pub struct Source {
    pub name: &'static str,
    /// A file is this source's if it has all of these, and one of `a|b`. Every name here is simplified.
    pub signature: &'static str,
    pub columns: &'static [(&'static str, Meaning)],
    /// The other columns, which have no say in who gets through.
    pub ignored: &'static str,
    pub ignores_case: bool,
    /// Whether a row may leave out its last cells.
    pub has_short_rows: bool,
    /// What the layout cannot show, and where to get it.
    pub cannot_show: Option<&'static str>,
    /// What else the user should know.
    pub note: Option<&'static str>,
    /// Of an API that does not say whether more pages follow.
    pub page_size: Option<u64>,
    /// The codes that a code in the file stands for.
    pub spellings: fn(String) -> Vec<String>,
    /// Why a destination is none.
    pub check_url: fn(&str) -> Option<&'static str>,
}

/// A file of no known source is read by the usual names alone.
pub const UNKNOWN: Source = Source {
    name: "",
    signature: "",
    columns: &[],
    ignored: "",
    ignores_case: false,
    has_short_rows: false,
    cannot_show: None,
    note: None,
    page_size: None,
    spellings: |code| vec![code],
    check_url: |_| None,
};

/// Its file has no header.
pub const CLOUDFLARE_COLUMNS: [&str; 7] = [
    "source_url",
    "target_url",
    "status_code",
    "preserve_query_string",
    "include_subdomains",
    "subpath_matching",
    "preserve_path_suffix",
];

const PASSWORD: Meaning = Closes("protected by a password");
const CLOAKED: Meaning = Remarks("was shown in a frame, and is a redirect here");
const PATTERN: Meaning = Refuses(is_set, "it is a pattern, not one link");
const NO_REDIRECT: Meaning = Refuses(|kind| kind != "url", "it is no plain redirect");
const HTTP_STATUS: Meaning = Refuses(
    |status| is_set(status) && !is_among("301 302 303 307 308", status),
    "it is no redirect",
);

/// The first that fits is taken.
#[rustfmt::skip]
pub const SOURCES: &[Source] = &[
    Source {
        name: "Bitly's CSV",
        signature: "link customlink datecreated destinationurl engagements",
        columns: &[
            ("link", Is(Short)), ("customlink", Is(MoreShort)), ("destinationurl", Is(Url)), ("title", Is(Title)),
            ("datecreated", Is(Created)), ("engagements", Is(Visits)), ("status", Is(Status)),
        ],
        ..UNKNOWN
    },
    Source {
        name: "chhoto-url's API",
        signature: "shortlink longlink hits",
        columns: &[
            ("shortlink", Is(Short)), ("longlink", Is(Url)), ("hits", Is(Visits)), ("expirytime", Is(Expires)),
            ("notes", Is(Title)),
        ],
        ..UNKNOWN
    },
    Source {
        name: "Cloudflare's Bulk Redirects",
        signature: "sourceurl targeturl statuscode preservequerystring subpathmatching",
        columns: &[
            ("sourceurl", Is(Short)), ("targeturl", Is(Url)), ("statuscode", HTTP_STATUS),
            ("preservequerystring", Is(ForwardsQuery)),
            ("subpathmatching", Remarks("also matched the paths below it; see serve --forward-path")),
        ],
        ignored: "includesubdomains preservepathsuffix",
        has_short_rows: true,
        ..UNKNOWN
    },
    Source {
        name: "Dub's API",
        signature: "key url domain shortlink archived",
        columns: &[
            ("key", Is(Code)), ("url", Is(Url)), ("domain", Is(Domain)), ("title", Is(Title)), ("tags", Is(Tags)),
            ("clicks", Is(Visits)), ("createdat", Is(Created)), ("disabledat", Is(Disabled)),
            ("expiresat", Is(Expires)), ("expiredurl", Is(AfterExpiry)), ("password", Is(Password)),
            ("ios", Is(Ios)), ("android", Is(Android)), ("geo", Is(Geo)), ("testvariants", Is(Splits)),
            ("testcompletedat", Is(SplitsEnd)), ("rewrite", CLOAKED),
        ],
        // An archived link still redirects.
        ignored: "id shortlink archived trackconversion externalid tenantid programid partnerid proxy description \
            image video doindex publicstats folderid comments qrcode utmsource utmmedium utmcampaign utmterm \
            utmcontent teststartedat userid workspaceid leads conversions sales saleamount lastclicked updatedat \
            tagid projectid webhookids identifier dashboardid linkretentioncleanupdisabledat",
        ignores_case: true,
        note: Some("Dub's API leaves out archived links, which still redirect, unless you add showArchived=true"),
        page_size: Some(100),
        spellings: dub_keys,
        ..UNKNOWN
    },
    Source {
        name: "Dub's CSV",
        signature: "shortlink destinationurl createdat|linkid|leads|conversions|revenue",
        columns: &[
            ("shortlink", Is(Short)), ("destinationurl", Is(Url)), ("clicks", Is(Visits)), ("createdat", Is(Created)),
            ("tags", Is(Tags)),
        ],
        ignored: "leads conversions revenue linkid updatedat archived",
        ignores_case: true,
        cannot_show: Some("passwords, expiry or disabled links. Import the answers of Dub's API (GET /links) instead"),
        ..UNKNOWN
    },
    Source {
        name: "golink's export",
        signature: "short long lastedit",
        columns: &[("short", Is(Code)), ("long", Is(Url)), ("created", Is(Created))],
        ignored: "lastedit owner",
        ignores_case: true,
        // golink ignores dashes too.
        spellings: |code| vec![code.clone(), code.replace('-', "")],
        check_url: |url| url.contains("{{").then_some("the destination is a template, which only golink can fill in"),
        ..UNKNOWN
    },
    Source {
        name: "Kutt's API",
        signature: "address target password banned",
        columns: &[
            ("address", Is(Code)), ("target", Is(Url)), ("link", Is(Short)), ("domain", Is(Domain)),
            ("description", Is(Title)), ("visitcount", Is(Visits)), ("createdat", Is(Created)),
            ("expirein", Is(Expires)), ("password", PASSWORD), ("banned", Closes("banned")),
        ],
        ignored: "id updatedat",
        ..UNKNOWN
    },
    Source {
        name: "Polr's table",
        signature: "shorturl longurl secretkey isdisabled",
        columns: &[
            ("shorturl", Is(Code)), ("longurl", Is(Url)), ("clicks", Is(Visits)), ("createdat", Is(Created)),
            ("isdisabled", Is(Disabled)), ("secretkey", Closes("protected by a secret key")),
        ],
        ignored: "id ip creator iscustom isapi updatedat longurlhash",
        ..UNKNOWN
    },
    Source {
        name: "Rebrandly's API",
        signature: "slashtag destination",
        columns: &[
            ("slashtag", Is(Code)), ("destination", Is(Url)), ("shorturl", Is(Short)), ("title", Is(Title)),
            ("tags", Is(Tags)), ("clicks", Is(Visits)), ("createdat", Is(Created)), ("status", Is(Status)),
            ("forwardparameters", Is(ForwardsQuery)),
        ],
        ignored: "id linkid description updatedat lastclickat lastclickdate sessions favourite ispublic https \
            integrated scripts domainid domainname domainref domainfullname domainactive creatorid \
            creatorfullname creatoravatarurl",
        note: Some("Rebrandly's list does not show routing rules"),
        page_size: Some(25),
        ..UNKNOWN
    },
    Source {
        name: "Redirection's CSV from before 5.4",
        signature: "source target regex code type match",
        columns: &[("match", Refuses(|_| true, "its cells may stand under the wrong names: export JSON instead"))],
        ignored: "regex code type",
        has_short_rows: true,
        ..UNKNOWN
    },
    Source {
        name: "Redirection's CSV",
        signature: "source target regex code type hits status",
        columns: &[
            ("source", Is(Short)), ("target", Is(Url)), ("regex", PATTERN), ("code", HTTP_STATUS),
            ("type", NO_REDIRECT), ("hits", Is(Visits)), ("title", Is(Title)), ("status", Is(Status)),
        ],
        ignores_case: true,
        check_url: |url| ["/unknown", "*"].contains(&url).then_some("it has conditions, which the file does not hold"),
        ..UNKNOWN
    },
    Source {
        name: "Redirection's JSON",
        signature: "url actioncode actiontype matchtype",
        columns: &[
            ("url", Is(Short)), ("actiondataurl", Is(Url)), ("actiondata", Is(Url)), ("regex", PATTERN),
            ("actioncode", HTTP_STATUS), ("actiontype", NO_REDIRECT), ("matchtype", NO_REDIRECT),
            ("hits", Is(Visits)), ("title", Is(Title)), ("enabled", Is(Enabled)),
            ("matchdatasourceflagcase", Is(NoCase)),
        ],
        ignored: "id matchurl groupid position lastaccess matchdatasourceflagquery matchdatasourceflagtrailing \
            matchdatasourceflagregex matchdataoptionslogexclude actiondatapage actiondataloggedin \
            actiondataloggedout actiondataurlfrom actiondataurlnotfrom actiondatareferrer actiondataagent \
            actiondataregex actiondataname actiondatavalue actiondatafilter actiondatarole actiondataserver \
            actiondataip actiondatalanguage",
        ..UNKNOWN
    },
    Source {
        name: "a _redirects file",
        signature: "from to httpstatus conditions",
        columns: &[
            ("from", Is(Short)), ("to", Is(Url)), ("httpstatus", HTTP_STATUS),
            ("conditions", Refuses(is_set, "it holds only under a condition")),
        ],
        ..UNKNOWN
    },
    Source {
        name: "Shlink's API",
        signature: "shortcode longurl datecreated metamaxvisits",
        columns: &[
            ("shortcode", Is(Code)), ("shorturl", Is(Short)), ("longurl", Is(Url)), ("domain", Is(Domain)),
            ("title", Is(Title)), ("tags", Is(Tags)), ("datecreated", Is(Created)),
            // Shlink holds bots to the limit too.
            ("visitssummarytotal", Is(Visits)), ("visitscount", Is(Visits)), ("metamaxvisits", Is(MaxVisits)),
            ("metavalidsince", Is(NotBefore)), ("metavaliduntil", Is(Expires)), ("forwardquery", Is(ForwardsQuery)),
            ("devicelongurlsios", Is(Ios)), ("devicelongurlsandroid", Is(Android)),
            ("devicelongurlsdesktop", Is(Desktop)),
            ("hasredirectrules", Closes("redirected by rules that the file does not hold")),
        ],
        ignored: "crawlable visitssummarynonbots visitssummarybots",
        ..UNKNOWN
    },
    Source {
        name: "Shlink's CSV",
        signature: "createdat shorturl longurl title tags visits",
        columns: &[
            ("shorturl", Is(Short)), ("longurl", Is(Url)), ("domain", Is(Domain)), ("title", Is(Title)),
            ("tags", Is(Tags)), ("visits", Is(Visits)), ("createdat", Is(Created)),
        ],
        // It has the installation's path before the code.
        ignored: "shortcode",
        cannot_show: Some("visit limits or dates. Import the answers of Shlink's API (GET /rest/v3/short-urls) instead"),
        ..UNKNOWN
    },
    Source {
        name: "Short.io's API",
        signature: "originalurl path idstring",
        columns: &[
            ("path", Is(Code)), ("shorturl", Is(Short)), ("originalurl", Is(Url)), ("title", Is(Title)),
            ("tags", Is(Tags)), ("createdat", Is(Created)), ("expiresat", Is(Expires)),
            ("expiredurl", Is(AfterExpiry)), ("ttl", Is(Removal)), ("clickslimit", Is(UncountedLimit)),
            ("haspassword", PASSWORD), ("password", PASSWORD), ("skipqs", Is(Exact)), ("iphoneurl", Is(Ios)),
            ("androidurl", Is(Android)), ("spliturlv2", Is(Splits)), ("spliturl", Is(SplitUrl)),
            ("splitpercent", Is(SplitPercent)), ("cloaking", CLOAKED),
        ],
        ignored: "id idstring secureshorturl passwordcontact archived redirecttype utmsource utmmedium utmcampaign \
            utmterm utmcontent integrationadroll integrationfb integrationtt integrationga integrationgtm folderid \
            domainid ownerid source userid username useremail userphotourl",
        note: Some("Short.io's list does not show rules for countries"),
        ..UNKNOWN
    },
    Source {
        name: "Sink's export",
        signature: "slug url listcomplete",
        columns: &[
            ("slug", Is(Code)), ("url", Is(Url)), ("comment", Is(Title)), ("title", Is(Title)), ("tags", Is(Tags)),
            ("createdat", Is(Created)), ("expiration", Is(Expires)), ("apple", Is(Ios)), ("google", Is(Android)),
            ("geo", Is(Geo)), ("redirectwithquery", Is(ForwardsQuery)), ("password", PASSWORD),
            ("unsafe", Closes("marked as unsafe")), ("cloaking", CLOAKED),
        ],
        ignored: "id updatedat description image",
        ignores_case: true,
        ..UNKNOWN
    },
    Source {
        name: "YOURLS's table or API",
        signature: "url title timestamp ip clicks",
        columns: &[
            ("keyword", Is(Code)), ("shorturl", Is(Short)), ("url", Is(Url)), ("title", Is(Title)),
            ("timestamp", Is(Created)), ("clicks", Is(Visits)),
        ],
        ignored: "ip",
        ..UNKNOWN
    },
];

/// Dub stores a key as it would a host name, and calls the domain itself `_root`.
fn dub_keys(key: String) -> Vec<String> {
    let decode = |part: &str| {
        part.strip_prefix("xn--").and_then(idna::punycode::decode_to_string).unwrap_or(part.into())
    };
    vec![if key == "_root" {
        String::new()
    } else {
        Vec::from_iter(key.split('.').map(decode)).join(".")
    }]
}
