//! How long the audit log may be silent before it counts as down.

use std::time::{Duration, Instant};

use crate::model::limits::AUDIT_DELAY;

/// An API server renews its own Lease every 10 s, and holds a batch for 30 s at most. Longer silence is an outage.
const SILENCE: Duration = Duration::from_secs(90);

#[derive(Clone, Copy, Default)]
pub struct Liveness {
    last_entry: Option<Instant>,
    /// The last entry came through a log service, which delivers in bursts that are minutes apart.
    is_delayed: bool,
}

impl Liveness {
    pub fn note_entry(&mut self, now: Instant, seconds_late: f64) {
        self.last_entry = Some(now);
        self.is_delayed = seconds_late > SILENCE.as_secs_f64();
    }

    /// A shipper that is prompt now may fall behind at any time.
    pub fn note_shipper(&mut self) {
        self.is_delayed = true;
    }

    pub fn allowed_silence(self) -> Duration {
        if self.is_delayed { AUDIT_DELAY + SILENCE } else { SILENCE }
    }

    pub fn is_up(self, now: Instant) -> bool {
        self.last_entry.is_some_and(|last| now.duration_since(last) < self.allowed_silence())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_late_or_shipped_log_may_be_silent_for_minutes() {
        let start = Instant::now();
        let is_up_after =
            |liveness: Liveness| [1, 10, 12].map(|minutes| liveness.is_up(start + Duration::from_mins(minutes)));
        let mut liveness = Liveness::default();
        assert_eq!(is_up_after(liveness), [false, false, false]);
        liveness.note_entry(start, 300.0);
        assert_eq!(is_up_after(liveness), [true, true, false]);
        liveness.note_entry(start, 30.0);
        assert_eq!(is_up_after(liveness), [true, false, false]);
        liveness.note_shipper();
        assert_eq!(is_up_after(liveness), [true, true, false]);
    }
}
