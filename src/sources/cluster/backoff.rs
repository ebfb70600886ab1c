//! How long to wait before trying again.

use std::time::Duration;

use super::failure::Failure;

pub const LONGEST_WAIT: Duration = Duration::from_secs(60);
pub const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), LONGEST_WAIT);

/// Doubles from `first` to `longest`. Each wait is shortened at random, so that many clients drift apart.
#[derive(Clone, Debug)]
pub struct Backoff {
    first: Duration,
    longest: Duration,
    failures: u32,
}

impl Backoff {
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, failures: 0 }
    }

    pub fn next(&mut self) -> Duration {
        let full = self.first.saturating_mul(2u32.saturating_pow(self.failures)).min(self.longest);
        self.failures = self.failures.saturating_add(1);
        full.mul_f64(0.5 + fastrand::f64() / 2.0)
    }

    /// `next`, on top of what the server asked for.
    pub fn after(&mut self, failure: &Failure) -> Duration {
        failure.retry_after() + self.next()
    }

    /// Call once the thing has worked for a while: a connection that opens and breaks at once is no success.
    pub fn reset(&mut self) {
        self.failures = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_up_to_the_longest_and_differ() {
        let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(8));
        let waits: Vec<f64> = (0..100).map(|_| backoff.next().as_secs_f64()).collect();
        for (wait, full) in waits.iter().zip([1.0, 2.0, 4.0].into_iter().chain(std::iter::repeat(8.0))) {
            assert!((full / 2.0..=full).contains(wait), "{wait} of {full}");
        }
        assert_ne!(waits[98], waits[99]);
        backoff.reset();
        assert!(backoff.next() <= Duration::from_secs(1));
    }

    #[test]
    fn it_waits_at_least_as_long_as_the_server_asks() {
        let mut backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(8));
        assert!(backoff.after(&Failure::from_answer(Some(429), Some(30), b"")) > Duration::from_secs(30));
    }
}
