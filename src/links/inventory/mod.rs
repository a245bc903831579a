//! What is known of all links together: a census of every namespace, which the caps rest on, and an
//! index of each namespace that has been asked about.
//!
//! The module's commands report their changes. One paced scan, the survey, finds all others. So it
//! needs no keyspace events, and costs nothing until there is a cap or a question.

mod changes;
mod database;
mod memory;
mod questions;
pub mod quota;
mod ranking;
mod schedule;
mod survey;

use std::collections::BTreeMap;

use shorten_core::index::ScanState;

use crate::host::background::{self, Job, TimeSlice};
use crate::host::settings;
use crate::redis::{Context, InfoSection, ServerCell, ServerEvent};
pub use changes::{on_change, on_create, on_statistics_stored, on_visit};
use database::Database;
use memory::MemoryWatch;
pub use memory::on_command;
pub use questions::{next_namespace, open_census, open_index, page, with_index};
use ranking::RankingPace;
use schedule::Schedule;

/// `None` until it is needed.
static INVENTORY: ServerCell<Option<Inventory>> = ServerCell::new(None);
static IS_LOADING: ServerCell<bool> = ServerCell::new(false);

pub const JOB: Job = Job {
    has_work: || INVENTORY.borrow().as_ref().is_some_and(Inventory::has_work),
    work: |context, slice| with(|inventory| inventory.work(context, slice)).unwrap_or_default(),
};

#[derive(Default)]
struct Inventory {
    databases: BTreeMap<u32, Database>,
    scan: ScanState,
    schedule: Schedule,
    ranking: RankingPace,
    memory: MemoryWatch,
    questions: questions::Questions,
}

pub fn on_server_event(context: &Context, event: ServerEvent) {
    match event {
        ServerEvent::LoadStarted => drop(IS_LOADING.replace(true)),
        ServerEvent::LoadEnded { .. } => drop(IS_LOADING.replace(false)),
        _ => {}
    }
    if settings::current().has_caps() {
        INVENTORY.borrow_mut().get_or_insert_default();
    }
    with(|inventory| inventory.on_server_event(context, event));
    INVENTORY.borrow_mut().take_if(|inventory| !inventory.is_needed() && !inventory.has_work());
    // In a small database, the first cap then works from the very next command.
    let is_only_counting = || with(|inventory| !inventory.questions.were_asked) == Some(true);
    if event == ServerEvent::ConfigChanged && is_only_counting() {
        background::run_slice(context, &[JOB]);
    }
}

/// Forgets everything, so that it is learnt again.
pub fn invalidate() {
    with(Inventory::forget);
}

pub fn report(section: &InfoSection) {
    let inventory = INVENTORY.borrow();
    let blank = Inventory::default();
    let inventory = inventory.as_ref().unwrap_or(&blank);
    let (mut ready, mut building, mut bytes) = (0, 0, inventory.memory.bytes_to_free());
    for kept in inventory.databases.values().flat_map(|database| database.indexes.values()) {
        *if inventory.is_ready(kept.needs) { &mut ready } else { &mut building } += 1;
        bytes += kept.index.bytes();
    }
    section.add(c"index_namespaces", ready);
    section.add(c"index_building", building);
    section.add(c"index_bytes", bytes);
    section.add(c"index_dropped", memory::DROPPED.get());
    section.add(c"index_scans", schedule::SCANS.get());
    section.add(c"index_longest_slice_us", inventory.schedule.longest_slice.as_micros());
    quota::report(inventory, section);
}

#[inline]
fn with<T>(action: impl FnOnce(&mut Inventory) -> T) -> Option<T> {
    INVENTORY.borrow_mut().as_mut().map(action)
}

impl Inventory {
    fn on_server_event(&mut self, context: &Context, event: ServerEvent) {
        self.memory.check_for_limit();
        match event {
            // A replica gets links as plain writes, which it cannot follow as they come.
            ServerEvent::LoadStarted | ServerEvent::LoadEnded { .. } | ServerEvent::RoleChanged => {
                self.forget();
            }
            ServerEvent::Flushed(None) => {
                self.discard_databases();
                self.schedule.assume_surveyed(&mut self.scan);
                self.scan.is_counted = !*IS_LOADING.borrow();
            }
            ServerEvent::Flushed(Some(number)) => {
                self.memory.discard(self.databases.remove(&number))
            }
            ServerEvent::DatabasesSwapped(first, second) => {
                let moved = [(first, second), (second, first)]
                    .map(|(from, to)| Some((to, self.databases.remove(&from)?)));
                self.databases.extend(moved.into_iter().flatten());
                self.schedule.survey.iter_mut().for_each(|it| it.follow_swap(first, second));
            }
            ServerEvent::Tick => {
                self.ranking.on_tick();
                self.relieve_memory();
            }
            ServerEvent::ConfigChanged if !self.is_needed() => self.forget(),
            ServerEvent::ConfigChanged
            | ServerEvent::FlushStarted
            | ServerEvent::LoadReplacedAll => {}
        }
        if self.is_needed() && !*IS_LOADING.borrow() {
            self.schedule.start_if_due(context, &mut self.scan);
        }
    }

    fn is_needed(&self) -> bool {
        self.questions.were_asked || settings::current().has_caps()
    }

    fn has_work(&self) -> bool {
        self.memory.has_garbage() || self.may_rank() || self.schedule.survey.is_some()
    }

    fn work(&mut self, context: &Context, slice: &TimeSlice) {
        self.relieve_memory();
        while !slice.is_over()
            && (self.memory.free_a_part() || self.rank_a_few() || self.step_survey(context))
        {
        }
        self.schedule.longest_slice = self.schedule.longest_slice.max(slice.length());
    }

    /// Returns false if there is none.
    fn step_survey(&mut self, context: &Context) -> bool {
        let Some(survey) = &mut self.schedule.survey else { return false };
        if !survey.step(context, &mut self.databases, &mut self.scan) {
            self.schedule.on_survey_end(context, &mut self.scan);
        }
        true
    }

    fn forget(&mut self) {
        self.discard_databases();
        self.schedule.survey = None;
        self.scan.is_counted = false;
        self.questions = questions::Questions::default();
    }

    fn discard_databases(&mut self) {
        self.memory.discard(std::mem::take(&mut self.databases).into_values());
    }
}
