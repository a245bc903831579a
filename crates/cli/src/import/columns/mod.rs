//! Which cell of a row holds what.

mod guess;
mod names;
mod restriction;
mod words;

use std::cell::OnceCell;

pub use guess::{may_count_uses, may_schedule};
use names::{COLUMNS, meaning};
pub use names::{Column, Dialect, Field, simplified};
pub use restriction::{Restriction, means_never, means_no_rule};

pub const URL_NAMES: &str = "\"url\", \"long url\", \"destination url\" or \"target\"";

/// The objects in which Shlink keeps fields. Elsewhere, a nested "url" is not the link's.
const GROUPS: [&str; 3] = ["meta", "visitssummary", "devicelongurls"];

const NAMING: [Field; 3] = [Field::Code, Field::ShortLink, Field::CustomLinks];

pub struct Columns {
    names: Vec<String>,
    /// The names from here on are paths into JSON objects, such as `meta.maxVisits`.
    pub first_nested: usize,
    pub dialect: Dialect,
    pub is_of_first_release: bool,
    places: [Option<usize>; COLUMNS],
    /// In the order of their places.
    pub locks: Vec<RestrictingColumn>,
    /// The places of the columns whose names mean nothing here.
    pub unknown: Vec<usize>,
    of_first_release: OnceCell<Box<Self>>,
}

/// A column that is no field, but can close a link.
pub struct RestrictingColumn {
    pub place: usize,
    pub restriction: Restriction,
    /// The place of the column that is used instead, if this is a second name of a field.
    pub duplicate_of: Option<usize>,
}

impl Columns {
    pub fn new(names: Vec<String>) -> Self {
        let count = names.len();
        Self::with_nested(names, count)
    }

    pub fn with_nested(names: Vec<String>, first_nested: usize) -> Self {
        Self::find(names, first_nested, false)
    }

    /// The same columns, with only the names that the first release knew.
    pub fn as_first_released(&self) -> &Self {
        let find = || Box::new(Self::find(self.names.clone(), self.first_nested, true));
        self.of_first_release.get_or_init(find)
    }

    fn find(names: Vec<String>, first_nested: usize, is_of_first_release: bool) -> Self {
        let keys: Vec<String> = names.iter().map(|name| simplified(name)).collect();
        let dialect = Dialect::of(&keys[..first_nested]);
        let meaning_at = |place: usize| {
            let key = &keys[place];
            let counts = place < first_nested || GROUPS.iter().any(|group| key.starts_with(group));
            meaning(key)
                .filter(|_| counts && dialect.uses(key))
                .filter(|meaning| meaning.is_of_first_release || !is_of_first_release)
                .filter(|_| is_of_first_release || !is_changed_by_remark(&names[place]))
        };
        let mut best = [None::<(usize, usize)>; COLUMNS];
        for place in 0..keys.len() {
            if let Some(meaning) = meaning_at(place) {
                let found = (meaning.rank, place);
                best[meaning.index] = Some(best[meaning.index].map_or(found, |it| it.min(found)));
            }
        }
        let places = best.map(|best| best.map(|(_, place)| place));

        let lock_at = |place: usize| {
            let duplicate_of = meaning_at(place).and_then(|meaning| places[meaning.index]);
            if duplicate_of == Some(place) || (is_of_first_release && place >= first_nested) {
                return None;
            }
            let name = &names[place];
            let restriction = if is_of_first_release {
                Restriction::of_first_release(name)
            } else {
                Restriction::of(name)
            };
            Some(RestrictingColumn { place, restriction: restriction?, duplicate_of })
        };
        let mut locks = Vec::new();
        let mut unknown = Vec::new();
        for place in 0..keys.len() {
            match lock_at(place) {
                Some(lock) => locks.push(lock),
                None if meaning_at(place).is_none() => unknown.push(place),
                None => {}
            }
        }
        Self {
            names,
            first_nested,
            dialect,
            is_of_first_release,
            places,
            locks,
            unknown,
            of_first_release: OnceCell::new(),
        }
    }

    pub fn place(&self, column: impl Column) -> Option<usize> {
        self.places[column.index()]
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn is_own_export(&self) -> bool {
        self.dialect == Dialect::OwnExport
    }

    pub fn can_name_a_link(&self) -> bool {
        NAMING.into_iter().any(|field| self.place(field).is_some())
    }

    /// How many cells a row needs to have every field and lock.
    pub fn needed(&self) -> usize {
        let last_lock = self.locks.last().map(|lock| lock.place);
        self.places.iter().chain([&last_lock]).flatten().max().map_or(0, |last| last + 1)
    }

    /// The names that are not understood.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        let is_used = |place: usize| {
            let lock = self.locks.binary_search_by_key(&place, |lock| lock.place);
            self.places.contains(&Some(place))
                || lock.is_ok_and(|index| self.locks[index].restriction.known_as.is_some())
        };
        let names = self.names.iter().enumerate();
        names
            .filter(move |(place, name)| !name.is_empty() && !is_used(*place))
            .map(|(_, name)| name.as_str())
    }

    /// A name that two columns share, of which only one could be used.
    pub fn ambiguous(&self) -> Option<&str> {
        let unused: Vec<String> =
            self.unused().filter(|name| !is_changed_by_remark(name)).map(simplified).collect();
        let mut used = self.places.iter().flatten().map(|&place| self.names[place].as_str());
        used.find(|name| unused.contains(&simplified(name)))
    }
}

pub fn is_field(name: &str) -> bool {
    let key = simplified(name);
    meaning(&key).is_some() && Dialect::Other.uses(&key)
}

pub fn is_destination(name: &str) -> bool {
    is_one_of(name, &[Field::Url])
}

pub fn names_a_link(name: &str) -> bool {
    is_one_of(name, &NAMING)
}

/// "Clicks (limit)" holds no clicks. A remark on a rule, as in "Expires (end of day)", explains it.
fn is_changed_by_remark(name: &str) -> bool {
    Restriction::of_remark(name).is_some()
        && (names_a_link(name) || is_one_of(name, &[Field::Visits, Field::Created, Field::Domain]))
}

fn is_one_of(name: &str, fields: &[Field]) -> bool {
    meaning(&simplified(name))
        .is_some_and(|it| fields.iter().any(|field| field.index() == it.index))
}
