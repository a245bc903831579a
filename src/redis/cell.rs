//! Global state without locks, which the server's own lock makes unnecessary.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A `RefCell` that can be a static. Do not hold a mutable borrow across a keyspace access, which
/// can call back into the module.
pub struct ServerCell<T>(RefCell<T>);

// SAFETY: the module's code only runs under the server's global lock.
unsafe impl<T> Sync for ServerCell<T> {}

impl<T> ServerCell<T> {
    pub const fn new(value: T) -> Self {
        Self(RefCell::new(value))
    }
}

impl<T> Deref for ServerCell<T> {
    type Target = RefCell<T>;

    fn deref(&self) -> &RefCell<T> {
        &self.0
    }
}

pub struct Counter(AtomicU64);

impl Counter {
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// A load and a store: with one writer, a locked add would be wasted.
    pub fn add_one(&self) {
        self.0.store(self.get() + 1, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn reset(&self) {
        self.0.store(0, Relaxed);
    }
}
