//! Getting an index or the census ready for a command, and reading them.

use std::collections::VecDeque;

use shorten_core::host::cluster;
use shorten_core::index::{Census, Index, Page, Place, Selection};
use shorten_core::link::Measure;
use shorten_core::{Error, Result, refuse};

use super::database::Namespace;
use super::{INVENTORY, IS_LOADING, Inventory, JOB, memory, with};
use crate::host::{background, server};
use crate::redis::Context;

/// Anyone who may read can ask about namespaces without end.
const MOST_EMPTY_INDEXES: usize = 4096;

#[derive(Default)]
pub struct Questions {
    pub were_asked: bool,
    /// This cluster node's slots at the latest question.
    slots: Option<String>,
    /// The number of the first survey since they changed.
    valid_from: u64,
    /// The indexes that were made before any link of theirs was known, the oldest first.
    maybe_empty: VecDeque<(u32, Namespace)>,
}

/// Refuses unless the namespace has a complete index, which it starts to build if need be.
pub fn open_index(context: &mut Context, namespace: &[u8]) -> Result<()> {
    open(context, "the index of this namespace is being built", |inventory, context| {
        inventory.index_needs(context, namespace)
    })
}

/// The same for the census.
pub fn open_census(context: &mut Context) -> Result<()> {
    open(context, "the namespaces are being counted", |inventory, _| {
        Ok(inventory.questions.valid_from)
    })
}

/// `needs` gives the number of the survey that the answer has to wait for.
fn open(
    context: &mut Context,
    delay: &str,
    needs: impl FnOnce(&mut Inventory, &Context) -> Result<u64>,
) -> Result<()> {
    if context.is_replica() || *IS_LOADING.borrow() {
        refuse!(
            NOTPRIMARY,
            "only a primary keeps an index; ask this replica's primary, or use SHORTEN.SCAN"
        );
    }
    let slots = server::in_cluster().then(|| server::cluster_nodes(context).ok()).flatten();
    let slots = slots.as_deref().and_then(cluster::own_history);
    let (needs, has_started) = {
        let mut inventory = INVENTORY.borrow_mut();
        let inventory = inventory.get_or_insert_default();
        let latest = inventory.scan.number;
        inventory.on_question(context, slots);
        (needs(inventory, context)?, inventory.scan.number > latest)
    };
    // A small database is then ready at once. In a cluster, a scan inside a command could look for
    // its keys in that command's slot.
    if has_started && !server::in_cluster() {
        background::run_slice(context, &[JOB]);
    }
    match with(|it| (!it.is_ready(needs)).then(|| it.percent_done(needs))).flatten() {
        Some(percent) => refuse!(TRYAGAIN, "{delay}, and {percent}% is done; retry shortly"),
        None => Ok(()),
    }
}

/// For a command that has opened the index. Another module's listener, or a lack of memory, may have
/// done away with it since.
pub fn with_index<T>(
    context: &Context,
    namespace: &[u8],
    action: impl FnOnce(&mut Index) -> T,
) -> Result<T> {
    let outcome = with(|inventory| {
        let database = inventory.databases.get_mut(&context.database())?;
        database.update_index(namespace, inventory.scan, action)
    });
    let gone = || Error::new("TRYAGAIN", format_args!("the index has been dropped; retry shortly"));
    outcome.flatten().ok_or_else(gone)
}

pub fn page(
    context: &Context,
    namespace: &[u8],
    selection: Selection,
    after: Option<&Place>,
    count: usize,
) -> Result<Page> {
    let page = |index: &mut Index| index.page(selection, after, count).ok_or(index.unranked());
    with_index(context, namespace, page)?.or_else(|unranked| {
        with(|inventory| inventory.ranking.allow(unranked));
        refuse!(TRYAGAIN, "{unranked} links that were just visited are being ranked; retry shortly")
    })
}

/// The first namespace from `cursor` on, unless it is empty, and the cursor of the one after it.
pub fn next_namespace(context: &Context, cursor: u64) -> (Option<Namespace>, Option<u64>) {
    let inventory = INVENTORY.borrow();
    let database = inventory.as_ref().and_then(|it| it.databases.get(&context.database()));
    let mut tallies = database.into_iter().flat_map(|it| it.census.starting_at(cursor));
    let first = tallies.next().filter(|(_, tally)| tally.links.bounds.high > 0);
    (first.map(|(_, tally)| tally.namespace.clone()), tallies.next().map(|(cursor, _)| cursor))
}

impl Inventory {
    pub(super) fn is_ready(&self, needs: u64) -> bool {
        self.schedule.finished >= needs.max(self.questions.valid_from)
    }

    fn percent_done(&self, needs: u64) -> u8 {
        self.schedule.percent_done(needs.max(self.questions.valid_from), self.scan)
    }

    /// Slots bring and take links unseen, so after a move nothing is answered until a new survey.
    fn on_question(&mut self, context: &Context, slots: Option<&str>) {
        let is_first = !std::mem::replace(&mut self.questions.were_asked, true);
        if (is_first && !self.scan.is_counted) || self.questions.slots.as_deref() != slots {
            self.questions.slots = slots.map(String::from);
            self.questions.valid_from = self.schedule.request(context, &mut self.scan);
        }
    }

    fn index_needs(&mut self, context: &Context, namespace: &[u8]) -> Result<u64> {
        let number = context.database();
        let database = self.databases.entry(number).or_default();
        if let Some(kept) = database.indexes.get(namespace) {
            return Ok(kept.needs);
        }
        memory::check_has_room(context, database, namespace)?;
        self.memory.check_for_limit();
        let links = Census::bounds([&database.census], namespace, Measure::Links, self.scan);
        let needs =
            if links.high == 0 { 0 } else { self.schedule.request(context, &mut self.scan) };
        database.add_index(namespace, needs);
        if links.low == 0 {
            self.questions.maybe_empty.push_back((number, namespace.into()));
        }
        if self.questions.maybe_empty.len() > MOST_EMPTY_INDEXES
            && let Some((number, oldest)) = self.questions.maybe_empty.pop_front()
            && let Some(database) = self.databases.get_mut(&number)
            && database.indexes.get(&oldest).is_some_and(|kept| kept.index.bytes() == 0)
        {
            database.indexes.remove(&oldest);
        }
        Ok(needs)
    }
}
