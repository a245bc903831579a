//! What an API's answer says about the links that it does not hold.

use crate::import::layout::{NamedText, simplified};
use crate::import::values::is_set;
use crate::text::words::is_among;

const TOTALS: &str = "total totalitems totallinks totalcount totalelements totalresults count";
const PAGES: &str = "lastpage totalpages pagescount pagecount";
const NEXT: &str = "next nextpage nextpagetoken nextpageurl nextcursor cursor hasmore hasnextpage";

#[derive(Default)]
pub struct Paging {
    pub links: u64,
    total: u64,
    pages: u64,
    pages_read: u64,
    /// Whether the page read last names another.
    has_next: bool,
}

impl Paging {
    /// `cells` are what stood around the links.
    pub fn add_page(&mut self, cells: &[NamedText], is_outermost: bool) {
        self.pages_read += u64::from(is_outermost);
        self.total = self.total.max(number(cells, TOTALS).unwrap_or(0));
        self.pages = self.pages.max(number(cells, PAGES).unwrap_or(0));
        self.has_next = values(cells, NEXT).any(is_set) || self.has_next && !is_outermost;
    }

    /// YOURLS leaves out the key of its links if there are none.
    pub fn says_none(cells: &[NamedText]) -> bool {
        cells.is_empty()
            || cells.iter().any(|(name, cell)| name == "stats.total_links" && cell == "0")
    }

    pub fn shortfall(&self) -> Option<String> {
        let part = if self.total > self.links {
            format!("the file holds {} of {} links", self.links, self.total)
        } else if self.has_next || self.pages > self.pages_read {
            "the file is one page of several".into()
        } else {
            return None;
        };
        Some(part + ": fetch the other pages too")
    }
}

fn number(cells: &[NamedText], names: &str) -> Option<u64> {
    values(cells, names).filter_map(|value| value.parse().ok()).max()
}

fn values<'a>(cells: &'a [NamedText], names: &'a str) -> impl Iterator<Item = &'a str> {
    let is_named =
        |path: &str| is_among(names, &simplified(path.rsplit('.').next().unwrap_or(path)));
    cells.iter().filter(move |(path, _)| is_named(path)).map(|(_, value)| &**value)
}
