//! Sums over a sliding window, for what must hold for minutes rather than happen a number of times.

use crate::model::Time;

/// Slices of a window. Each third of it has six, so the window slides in small steps.
const SLICES: usize = 18;

#[derive(Clone, Debug, Default)]
pub struct Meter {
    /// The window, and the slice that is being filled. Empty until the first use.
    slices: Vec<f32>,
    slice_seconds: f64,
    newest_slice: i64,
    /// When it began after a whole window of silence.
    pub first: Time,
    pub last: Time,
    pub total: f64,
}

impl Meter {
    pub fn add(&mut self, time: Time, amount: f64, window_seconds: f64) {
        self.slice_seconds = window_seconds / SLICES as f64;
        let slice = self.slice_of(time);
        if self.slices.is_empty() || slice.saturating_sub(self.newest_slice) > SLICES as i64 {
            *self = Self { slices: vec![0.0; SLICES + 1], newest_slice: slice, first: time, total: 0.0, ..*self };
        }
        while self.newest_slice < slice {
            self.slices.rotate_right(1);
            self.slices[0] = 0.0;
            self.newest_slice += 1;
        }
        // Audit entries come out of order.
        if let Some(sum) = self.slices.get_mut(self.newest_slice.abs_diff(slice) as usize) {
            *sum += amount as f32;
        }
        self.last = self.last.max(time);
        self.total += amount;
    }

    fn slice_of(&self, time: Time) -> i64 {
        (time.seconds_since(Time::default()) / self.slice_seconds) as i64
    }

    /// The rate a second in each third of the window that ends at `end`, the latest first.
    pub fn thirds(&self, end: Time) -> [f64; 3] {
        let mut sums = [0.0; 3];
        if self.slices.is_empty() {
            return sums;
        }
        let unfilled = self.slice_of(end).saturating_sub(self.newest_slice).clamp(0, SLICES as i64 + 1) as usize;
        for (index, amount) in self.slices.iter().enumerate() {
            let age = index + unfilled;
            if (1..=SLICES).contains(&age) {
                sums[(age - 1) * 3 / SLICES] += f64::from(*amount);
            }
        }
        sums.map(|sum| sum / (self.slice_seconds * SLICES as f64 / 3.0))
    }

    /// The rate that held throughout the window.
    pub fn lowest_rate(&self, end: Time) -> f64 {
        self.thirds(end).into_iter().fold(f64::INFINITY, f64::min)
    }

    /// The mean rate over the window, or since it began.
    pub fn rate(&self, end: Time) -> f64 {
        let window = self.slice_seconds * SLICES as f64;
        let age = end.seconds_since(self.first);
        if self.slices.is_empty() {
            0.0
        } else if age < window + self.slice_seconds {
            self.total / age.max(self.slice_seconds)
        } else {
            self.thirds(end).into_iter().sum::<f64>() / 3.0
        }
    }
}

/// Votes that one value can lead by. It bounds how long an old leader lingers.
const MAX_LEAD: u32 = 32;

/// The value that most of a stream has, if any does (the Boyer-Moore vote).
#[derive(Clone, Debug, Default)]
pub struct Majority<T> {
    candidate: T,
    lead: u32,
}

impl<T: PartialEq + Clone> Majority<T> {
    pub fn vote(&mut self, value: &T) {
        if self.lead == 0 {
            self.candidate = value.clone();
        }
        self.lead = if self.candidate == *value { MAX_LEAD.min(self.lead + 1) } else { self.lead - 1 };
    }

    pub fn winner(&self) -> Option<&T> {
        (self.lead > MAX_LEAD / 2).then_some(&self.candidate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u32) -> Time {
        Time::default().plus_seconds(f64::from(seconds))
    }

    #[test]
    fn a_rate_must_hold_in_each_third() {
        let mut meter = Meter::default();
        (1000..1100).for_each(|second| meter.add(at(second), 2.0, 180.0));
        assert_eq!(meter.lowest_rate(at(1100)), 0.0);
        (1100..1200).for_each(|second| meter.add(at(second), 2.0, 180.0));
        assert_eq!(meter.lowest_rate(at(1200)), 2.0);
        assert_eq!(meter.thirds(at(1260)), [0.0, 2.0, 2.0]);
    }

    #[test]
    fn values_that_take_turns_have_no_majority() {
        let mut majority = Majority::default();
        (0..100).for_each(|turn| majority.vote(&(turn % 3)));
        assert_eq!(majority.winner(), None);
        (0..100).for_each(|turn| majority.vote(&(turn % 5).min(1)));
        assert_eq!(majority.winner(), Some(&1));
    }
}
