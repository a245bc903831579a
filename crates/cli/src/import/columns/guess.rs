//! What the name of an unknown column suggests.

use super::words::Words;

const SECRET_STEMS: &str = "secret passw passcode passphrase pincode accesscode accesskey";
const STEMS: &str = "limit quota expir expdate restrict protect private confiden encrypt allow \
    deny denied forbid block whitelist blacklist disabl deactiv inactive suspend revok delet remov \
    trash pause quarantin takedown takendown phish malware malicious unsafe onetime singleuse \
    selfdestruct deadline until validto validfrom validsince activeto availableto notafter \
    notbefore maxvisit maxclick maxuse maxhit maxview maxopen enddate endtime startdate starttime \
    requir captcha permission login geofenc geotarget targeting unpublish embargo";
/// As whole words, since they are also parts of harmless ones.
const SECRET_WORDS: &str = "pin pass pwd pw otp token";
const STATUS_WORDS: &str = "status visibility access audience";
const WORDS: &str = "max maximum cap ttl exp lifetime geo countries regions ips lock locked ban \
    auth authentication sso acl role roles rule rules end ends ended start starts stop schedule \
    scheduled valid validity activation once burn only spam abuse flagged nsfw adult cutoff \
    sunset closes closed frozen draft pending privacy moderation gate gated";
/// These restrict at the end of a name, whatever it starts with.
const LAST_WORDS: &str = "only internal auth authentication sso acl cap lock locked";

/// A name of these words alone closes a link by saying no.
const PERMISSIONS: &str = "public published publish approved visible enable enabled active \
    activate activated live online valid safe open available accessible usable allow allowed \
    anonymous guests isenable isenabled isactivated ispublic ispublished isvalid canaccess";
const FILLERS: &str = "is link url meta settings options config flags attributes data";
/// The same after "can".
const VISITOR_VERBS: &str = "access open visit view use click redirect";
/// After a permission, these name its end.
const UNTIL: &str = "to til till thru through before";

/// A name that starts or ends so describes, whatever else it holds.
const DESCRIPTIVE_STARTS: &str = "utm og qr seo unlimited can";
const DESCRIPTIVE_ENDS: &str =
    "note notes comment comments description title label stats duplicates";
/// A name that starts so is about something else, unless it has one of the stems.
const OTHER_SUBJECTS: &str = "last top stats analytics user creator author owner http response";

#[derive(Clone, Copy)]
pub enum ColumnKind {
    /// Its value may be any word.
    Secret,
    /// The same, and an empty list counts too.
    FirstRelease,
    /// How much is left, so 0 closes too.
    Remainder,
    Status,
    /// A status, or part of an address.
    State,
    Permission,
    Other,
}

pub fn kind(words: &Words) -> Option<ColumnKind> {
    let is_permission = words.any(PERMISSIONS) && words.all(&[PERMISSIONS, FILLERS])
        || words.any("can") && words.all(&["can", VISITOR_VERBS, FILLERS]);
    let is_end = words.any(PERMISSIONS) && words.ends(UNTIL);
    if is_permission {
        Some(ColumnKind::Permission)
    } else if describes(words) {
        None
    } else if words.has_stem("remain") || words.any("left") || words.has_suffix("sleft") {
        Some(ColumnKind::Remainder)
    } else if words.has_stem(SECRET_STEMS) {
        Some(ColumnKind::Secret)
    } else if words.has_stem(STEMS) || words.ends(LAST_WORDS) || is_end {
        Some(ColumnKind::Other)
    } else if words.any(SECRET_WORDS) {
        Some(ColumnKind::Secret)
    } else if words.starts(OTHER_SUBJECTS) {
        None
    } else if words.any(WORDS) {
        Some(ColumnKind::Other)
    } else if words.any(STATUS_WORDS) || words.has_suffix("status") {
        Some(ColumnKind::Status)
    } else {
        words.any("state").then_some(ColumnKind::State)
    }
}

fn describes(words: &Words) -> bool {
    words.starts(DESCRIPTIVE_STARTS) || words.ends(DESCRIPTIVE_ENDS)
}

/// Whether a link may start or end at the future time in this column. An id or a phone number
/// looks like a Unix time, so for a number the name must speak of a time.
pub fn may_schedule(name: &str, is_number: bool) -> bool {
    const OTHER_TIMES: &str = "send sent event week weekend created updated modified last";
    const TIME_ENDS: &str = "at on date time timestamp ts from since after";
    let words = Words::of(name);
    !describes(&words) && !words.any(OTHER_TIMES) && (!is_number || words.ends(TIME_ENDS))
}

/// Whether a cell that is set in this column may say that the link has been visited.
pub fn may_count_uses(name: &str, is_number: bool) -> bool {
    const USES: &str = "used redeemed consumed opened visited clicked accessed viewed";
    const OTHER_NUMBERS: &str = "id at by status type code year version";
    let words = Words::of(name);
    !describes(&words) && (words.has_stem(USES) || is_number && !words.ends(OTHER_NUMBERS))
}
