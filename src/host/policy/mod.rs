//! Keeps the policy in force and its key in step.
//!
//! - The key is looked for at the module's load, after each load of data and at a promotion. Each
//!   tick reads it again.
//! - A replica without a current copy follows whatever its primary stores, because its own version
//!   may come from another history.
//! - Only a writing command stores the key: a replicated write from a timer aborts a paused server.
//!   A node without slots stores nothing, so that it can still join or leave a cluster.

mod copies;
mod hints;
mod place;

use shorten_core::host::policy::Policy;
use shorten_core::key::{policy, slot};
use shorten_core::{Error, Result};

use super::{server, settings};
use crate::redis::{Context, InfoSection, ServerCell, ServerEvent, ServerString};
use crate::redis::{log_notice, log_warning};
use copies::{Condition, Copies};
use place::{Place, own_slots};

/// The policy in force as it is stored, and its digest. `None` while there has been none.
static RECORD: ServerCell<Option<(Vec<u8>, String)>> = ServerCell::new(None);
static COPIES: ServerCell<Copies> = ServerCell::new(Copies::NONE);
/// All that a command on a link looks at.
static MAY_BE_UNSAVED: ServerCell<bool> = ServerCell::new(false);
/// Whether another policy has come into force since [`take_change`].
static HAS_CHANGED: ServerCell<bool> = ServerCell::new(false);

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// The key is part of this server's own data.
    Loaded,
    /// A slot migration, a raw write or replication has brought it.
    Arrived,
}

/// Looks wherever the key can be.
pub fn search(context: &mut Context) {
    COPIES.take();
    if context.total_keys() > 0 {
        Place::all().into_iter().for_each(|place| read(context, place, Origin::Loaded));
    }
    MAY_BE_UNSAVED.replace(is_unsaved());
}

pub fn on_server_event(context: &mut Context, event: ServerEvent) {
    match event {
        ServerEvent::Tick => refresh(context),
        ServerEvent::LoadEnded { .. } => search(context),
        ServerEvent::RoleChanged if !context.is_replica() => search(context),
        ServerEvent::Flushed(database) => {
            COPIES.borrow_mut().flush(database);
            MAY_BE_UNSAVED.replace(true);
        }
        ServerEvent::DatabasesSwapped(first, second) => COPIES.borrow_mut().swap(first, second),
        _ => {}
    }
}

/// `word` is the first argument of a command that is about to run.
#[inline]
pub fn on_other_command(word: &[u8]) {
    if policy::may_be_key(word) && hints::add(word) {
        MAY_BE_UNSAVED.replace(true);
    }
}

/// `key` is the declared key of a command that writes.
#[inline]
pub fn before_write(context: &mut Context, key: Option<&ServerString>) {
    if *MAY_BE_UNSAVED.borrow() {
        store_again(context, key);
    }
}

/// Reads the keys that may have changed. In a cluster, a command with a key cannot do that: the
/// server would look for them in that key's slot.
pub fn refresh(context: &mut Context) {
    let damaged = COPIES.borrow().damaged().map(|(place, _)| place);
    let known = COPIES.borrow().current().into_iter().chain(damaged);
    let mut places = Vec::from_iter(known.chain(hints::slots().into_iter().map(Place::in_slot)));
    places.dedup();
    places.into_iter().for_each(|place| read(context, place, Origin::Arrived));
    MAY_BE_UNSAVED.replace(is_unsaved());
}

/// Puts `policy` in force, and stores it if a slot can take it. Returns the one that was in force.
pub fn change(context: &mut Context, policy: Policy) -> Result<Policy> {
    let record = policy.encode()?;
    let slots = own_slots(context)?;
    let is_same = policy == *settings::current().policy();
    let old = if is_same { policy } else { adopt(policy, record.as_bytes()) };

    let mut places = COPIES.borrow().places();
    places.retain(|place| slots.is_stable(place.slot));
    let home = places.first().map(|place| place.slot).or(slots.last_stable()).map(Place::in_slot);
    if let Some(home) = home.filter(|_| RECORD.borrow().is_some()) {
        if COPIES.borrow().current() != Some(home) {
            store(context, home);
        }
        for place in places.into_iter().filter(|&place| place != home) {
            place.open(context, |key| key.delete());
            COPIES.borrow_mut().remove(place);
        }
    }
    MAY_BE_UNSAVED.replace(is_unsaved());
    Ok(old)
}

pub fn take_change() -> bool {
    HAS_CHANGED.take()
}

/// A name that such a key could have, to ask the ACLs about.
pub fn any_key_name() -> ServerString {
    Place::in_slot(0).key_name()
}

pub fn digest() -> String {
    RECORD.borrow().as_ref().map_or_else(|| Policy::NONE.digest(), |(_, digest)| digest.clone())
}

pub fn report(section: &InfoSection) {
    let copies = COPIES.borrow();
    let state = match copies.damaged() {
        Some(_) => "damaged",
        None if RECORD.borrow().is_none() => "none",
        None if copies.current().is_some() => "saved",
        None => "unsaved",
    };
    section.add(c"policy_state", state);
    section.add(c"policy_version", settings::current().policy().version);
    section.add(c"policy_digest", digest());
    if let Some((_, cause)) = copies.damaged() {
        section.add(c"policy_error", cause);
    }
}

fn is_unsaved() -> bool {
    RECORD.borrow().is_some() && COPIES.borrow().current().is_none()
}

#[cold]
fn store_again(context: &mut Context, key: Option<&ServerString>) {
    let slot = if server::in_cluster() {
        key.map(|key| slot::of(key))
    } else {
        refresh(context);
        Some(0)
    };
    if let Some(slot) = slot
        && is_unsaved()
        && !context.is_replica()
        && own_slots(context).is_ok_and(|slots| slots.is_stable(slot))
    {
        // A later copy may have come with that slot, and must not be overwritten.
        read(context, Place::in_slot(slot), Origin::Arrived);
        if is_unsaved() {
            store(context, Place::in_slot(slot));
        }
    }
    MAY_BE_UNSAVED.replace(is_unsaved());
}

fn store(context: &mut Context, place: Place) {
    let Some(record) = RECORD.borrow().as_ref().map(|(record, _)| record.clone()) else { return };
    COPIES.borrow_mut().insert(place, &record, Condition::Current);
    place.open(context, |key| key.set_string(&ServerString::new(&record)));
}

fn read(context: &mut Context, place: Place, origin: Origin) {
    let changed_value = place.read(context, |value| {
        if value.is_some_and(|value| COPIES.borrow().is_known(place, value)) {
            return None;
        }
        COPIES.borrow_mut().remove(place);
        value.map(Vec::from)
    });
    if let Some(value) = changed_value {
        let condition = judge(context, place, &value, origin);
        COPIES.borrow_mut().insert(place, &value, condition);
    }
}

fn judge(context: &Context, place: Place, value: &[u8], origin: Origin) -> Condition {
    let is_in_force = || RECORD.borrow().as_ref().is_some_and(|(record, _)| record == value);
    if !is_in_force()
        && let Err(Error { message, .. }) = consider(context, value, origin)
    {
        let kept = match settings::current().policy().version {
            0 => "there is no earlier policy to keep".into(),
            version => format!("version {version} stays in force"),
        };
        let name = place.key_name();
        log_warning(&format!("the key {} is damaged: {message}; {kept}", name.escape_ascii()));
        return Condition::Damaged(message);
    }
    if is_in_force() { Condition::Current } else { Condition::Outdated }
}

/// Puts the policy of a key in force, if that is the one to follow.
fn consider(context: &Context, value: &[u8], origin: Origin) -> Result<()> {
    let found = Policy::decode(value)?;
    let own = settings::current().policy().clone();
    let is_replica = context.is_replica();
    // A replica's own version may come from another history than its primary's.
    let follows_any = is_replica && COPIES.borrow().current().is_none();
    if found.version < own.version + u64::from(is_replica) && !follows_any {
        return Ok(());
    }
    // Another primary may have missed a takedown. Only SHORTEN.POLICY ends one.
    let is_rival = !is_replica && (origin == Origin::Arrived || found.version == own.version);
    let joined = is_rival.then(|| found.with_denied_hosts_of(&own)).filter(|it| *it != found);
    let (record, policy) = match joined {
        Some(joined) => {
            log_warning("a copy of the policy lacks denied hosts, which stay denied");
            (joined.encode()?.into_bytes(), joined)
        }
        None => (value.into(), found),
    };
    log_notice(&format!("version {} of the policy is in force", policy.version));
    adopt(policy, &record);
    Ok(())
}

fn adopt(policy: Policy, record: &[u8]) -> Policy {
    let digest = policy.digest();
    let old = settings::replace_policy(policy);
    RECORD.replace(Some((record.into(), digest)));
    COPIES.borrow_mut().outdate();
    HAS_CHANGED.replace(true);
    old
}
