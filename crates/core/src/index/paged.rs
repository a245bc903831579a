//! A vector that grows and shrinks by pages, so that it never copies much at once.

const PAGE: usize = 1024;

/// Every page but the last is full, and none is empty.
pub struct Paged<T>(Vec<Vec<T>>);

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Paged<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.last().map_or(0, |last| (self.0.len() - 1) * PAGE + last.len())
    }

    #[inline]
    pub fn get(&self, at: usize) -> Option<&T> {
        self.0.get(at / PAGE)?.get(at % PAGE)
    }

    #[inline]
    pub fn get_mut(&mut self, at: usize) -> Option<&mut T> {
        self.0.get_mut(at / PAGE)?.get_mut(at % PAGE)
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten()
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        match self.0.last_mut() {
            Some(last) if last.len() < PAGE => last.push(item),
            _ => self.0.push(vec![item]),
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        let last = self.0.last_mut()?;
        let item = last.pop();
        if last.len() <= last.capacity() / 4 {
            last.shrink_to(last.capacity() / 2);
        }
        self.0.pop_if(|last| last.is_empty());
        item
    }

    /// Returns whether there was one.
    pub fn free_page(&mut self) -> bool {
        self.0.pop().is_some()
    }
}
