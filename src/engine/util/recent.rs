//! Remembers recent things by their hash, in a fixed amount of memory.

use crate::model::Time;

/// A newcomer takes the place of whatever shares its slot. Use it only where forgetting errs towards silence.
pub struct RecentCache<V> {
    /// Empty until the first use, since many runs have no audit log.
    slots: Vec<Option<(u64, Time, V)>>,
    capacity: usize,
}

impl<V> RecentCache<V> {
    pub fn new(capacity: usize) -> Self {
        Self { slots: Vec::new(), capacity }
    }

    pub fn get(&self, key: u64) -> Option<(Time, &V)> {
        let (known, time, value) = self.slots.get(key as usize % self.capacity)?.as_ref()?;
        (*known == key).then_some((*time, value))
    }

    /// Stores the value, and returns what the key had before.
    pub fn replace(&mut self, key: u64, time: Time, value: V) -> Option<(Time, V)> {
        if self.slots.is_empty() {
            self.slots.resize_with(self.capacity, || None);
        }
        let (known, time, value) = self.slots[key as usize % self.capacity].replace((key, time, value))?;
        (known == key).then_some((time, value))
    }
}
