use super::RebuildReason::*;
use super::*;

/// A server just after a scan, whose clock moves only when the test says so.
struct Model {
    policy: RebuildPolicy,
    usage: FilterUsage,
    now: Instant,
}

impl Model {
    fn with(links: u64, other_keys: u64) -> Self {
        let now = Instant::now();
        let usage = FilterUsage {
            inserted: links,
            capacity: capacity_for(links),
            has_wanted_error_rate: true,
            listed_links: None,
            keys: links + other_keys,
        };
        let mut policy = RebuildPolicy::new(usage.keys, now);
        policy.on_scan_end(other_keys, now);
        Self { policy, usage, now }
    }

    fn add_links(&mut self, count: u64) {
        self.policy.expected_keys += count;
        self.policy.links_since_tick += count;
        self.usage.inserted += count;
        self.usage.keys += count;
        self.usage.listed_links.iter_mut().for_each(|links| *links += count);
    }

    fn tick_after(&mut self, milliseconds: u64) -> Option<RebuildReason> {
        self.now += Duration::from_millis(milliseconds);
        self.policy.tick(self.usage, self.now)
    }
}

#[test]
fn a_filter_with_room_is_left_alone() {
    let mut model = Model::with(100_000, 0);
    model.add_links(40_000);
    assert_eq!([100, 100, 86_400_000].map(|wait| model.tick_after(wait)), [None; 3]);
}

#[test]
fn a_full_filter_waits_for_the_end_of_a_bulk_load_unless_it_is_far_too_small() {
    let mut model = Model::with(100_000, 0);
    model.add_links(50_000);
    assert_eq!(model.tick_after(100), None);
    assert_eq!(model.tick_after(100), Some(Outgrown));
    model.add_links(600_000);
    assert_eq!(model.tick_after(100), Some(Urgent));
}

#[test]
fn with_a_list_it_grows_at_once_and_shrinks_a_second_after_the_bulk_load() {
    let mut model = Model::with(100_000, 0);
    model.usage.listed_links = Some(100_000);
    model.add_links(50_000);
    assert_eq!(model.tick_after(100), Some(Resize));
    model.usage.capacity = capacity_for(300_000);
    assert_eq!(model.tick_after(999), None);
    assert_eq!(model.tick_after(1), Some(Resize));
    model.usage.capacity = capacity_for(150_000);
    assert_eq!(model.tick_after(100), None);
}

#[test]
fn it_shrinks_once_keys_stop_falling_fast_even_if_links_keep_coming() {
    let mut model = Model::with(100_000, 0);
    model.usage.keys -= 20_000;
    assert_eq!([100, 100].map(|wait| model.tick_after(wait)), [None; 2]);
    model.usage.keys -= 20_000;
    assert_eq!(model.tick_after(100), None);
    model.add_links(1000);
    assert_eq!(model.tick_after(100), Some(Stale));
}

#[test]
fn a_scan_of_many_other_keys_is_followed_by_a_cooldown() {
    let mut model = Model::with(1000, 1_000_000);
    model.usage.has_wanted_error_rate = false;
    assert_eq!(model.tick_after(9_990), None);
    assert_eq!(model.tick_after(20), Some(Urgent));
}

#[test]
fn a_fall_that_may_be_the_hosts_own_is_checked_seldom_but_a_flush_at_once() {
    let after_fall = || {
        let mut model = Model::with(10_000, 990_000);
        model.usage.keys -= 10_000;
        assert_eq!(model.tick_after(20_000), None);
        model
    };
    let mut model = after_fall();
    assert_eq!(model.tick_after(239_000), None);
    assert_eq!(model.tick_after(2_000), Some(Stale));

    let mut model = after_fall();
    model.policy.on_flush(model.usage.keys);
    assert_eq!(model.tick_after(100), Some(Stale));
}

#[test]
fn keys_that_appear_unannounced_or_outgrow_a_partial_proof_need_a_scan() {
    let mut model = Model::with(1000, 0);
    model.usage.keys += 500;
    assert_eq!(model.tick_after(100), Some(Outgrown));

    let mut model = Model::with(0, 0);
    model.usage.capacity = 1_000_000;
    model.add_links(5000);
    assert_eq!([100, 100].map(|wait| model.tick_after(wait)), [None; 2]);
    model.policy.on_partial_proof(0);
    assert_eq!(model.tick_after(100), Some(Outgrown));
}
