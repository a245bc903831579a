//! The module's global state. It needs no locks, because the server has one.

use std::cell::{Cell, Ref, RefCell, RefMut};

/// A `RefCell` that can be a static, and that unloading sets back to its type's default. The
/// library may stay mapped, so the next load would otherwise find the old values.
///
/// Do not hold a mutable borrow while a key is opened or written: that can call back into the
/// module.
pub struct ServerCell<T> {
    value: RefCell<T>,
    is_listed: Cell<bool>,
}

// SAFETY: the module's code only runs under the server's global lock.
unsafe impl<T> Sync for ServerCell<T> {}

/// Every cell that has been changed since the load. A cell adds itself, so none can be forgotten.
static CHANGED: ServerCell<Vec<&dyn Reset>> = ServerCell::new(Vec::new());

pub(super) fn reset_all() {
    CHANGED.value.take().into_iter().for_each(Reset::reset);
}

impl<T: Default> ServerCell<T> {
    /// `blank` is the type's default, which cannot be called in a static.
    pub const fn new(blank: T) -> Self {
        Self { value: RefCell::new(blank), is_listed: Cell::new(false) }
    }

    #[inline]
    pub fn borrow(&self) -> Ref<'_, T> {
        self.value.borrow()
    }

    #[inline]
    pub fn borrow_mut(&'static self) -> RefMut<'static, T> {
        if !self.is_listed.get() {
            self.list();
        }
        self.value.borrow_mut()
    }

    #[inline]
    pub fn replace(&'static self, value: T) -> T {
        std::mem::replace(&mut self.borrow_mut(), value)
    }

    #[inline]
    pub fn take(&self) -> T {
        self.value.take()
    }

    #[cold]
    fn list(&'static self) {
        self.is_listed.set(true);
        CHANGED.value.borrow_mut().push(self);
    }
}

trait Reset {
    fn reset(&self);
}

impl<T: Default> Reset for ServerCell<T> {
    fn reset(&self) {
        self.is_listed.set(false);
        self.value.take();
    }
}

/// A figure of INFO.
pub struct Counter(ServerCell<u64>);

impl Counter {
    pub const fn new() -> Self {
        Self(ServerCell::new(0))
    }

    #[inline]
    pub fn add_one(&'static self) {
        *self.0.borrow_mut() += 1;
    }

    pub fn get(&self) -> u64 {
        *self.0.borrow()
    }
}
