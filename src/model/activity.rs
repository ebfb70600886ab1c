//! One controller doing one thing, with the verdict on it and what it costs.

use serde::Serialize;

use super::{FieldPath, ObjectRef, Party, amounts, spelled_enum};

spelled_enum!(
    /// What an activity does.
    ActivityAction {
        /// Stores new versions of objects that exist.
        Rewrite = "rewrite",
        /// Deletes objects and creates them again.
        Replace = "replace",
        Create = "create",
        /// Fails to reconcile, or is refused.
        Fail = "fail",
        /// Gets 409s.
        Conflict = "conflict",
        /// Sends writes that store nothing.
        Noop = "noop",
        Read = "read",
        /// Holds a leader lock.
        Lead = "lead",
    }
);

spelled_enum!(
    /// From the least telling to the most.
    ActivityVerdict {
        TooEarly = "too_early",
        Healthy = "healthy",
        Suspect = "suspect",
        Fault = "fault",
    }
);

/// The rule that decided, as a word in snake case, such as `timer` or `back_to_back`.
pub type ReasonWord = &'static str;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Activity {
    #[serde(flatten)]
    pub party: Party,
    pub action: ActivityAction,
    /// With many objects, the name and the namespace are empty where they differ.
    pub object: ObjectRef,
    pub objects: usize,
    pub fields: Vec<FieldPath>,
    pub verdict: ActivityVerdict,
    pub reason: ReasonWord,
    /// One sentence.
    pub explanation: String,
    /// The id of the finding that it is part of, as a cause or as an effect.
    pub finding: Option<String>,
    pub cost: Cost,
}

/// What the cluster pays, over all the objects concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    pub requests_per_second: f64,
    /// The size of the versions stored, as JSON.
    pub bytes_per_second: u64,
    /// Created and not deleted.
    pub objects_per_hour: u64,
    pub pods_deleted: u64,
}

/// A request that stores nothing still costs the server about as much as storing this much.
const BYTES_PER_REQUEST: f64 = 2_000.0;

impl Cost {
    /// With the rate cut to three significant digits, which is more than it is known to.
    pub fn rounded(self) -> Self {
        Self { requests_per_second: format!("{:.2e}", self.requests_per_second).parse().unwrap_or(0.0), ..self }
    }

    /// One number to sort by.
    pub fn weight(&self) -> f64 {
        self.bytes_per_second as f64 + BYTES_PER_REQUEST * self.requests_per_second
    }

    /// Such as "5.0 requests a second, about 22 MB an hour into etcd, 36 pods destroyed". Empty if it costs nothing.
    pub fn in_words(&self) -> String {
        let mut parts = Vec::new();
        if self.requests_per_second > 0.0 {
            parts.push(amounts::rate(self.requests_per_second, "request"));
        }
        if self.bytes_per_second > 0 {
            parts.push(format!("about {} an hour into etcd", amounts::bytes(self.bytes_per_second as f64 * 3600.0)));
        }
        if self.objects_per_hour > 0 {
            parts.push(format!("{} gained an hour", amounts::count(self.objects_per_hour as usize, "object")));
        }
        if self.pods_deleted > 0 {
            parts.push(format!("{} destroyed", amounts::count(self.pods_deleted as usize, "pod")));
        }
        parts.join(", ")
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.requests_per_second += other.requests_per_second;
        self.bytes_per_second = self.bytes_per_second.saturating_add(other.bytes_per_second);
        self.objects_per_hour = self.objects_per_hour.saturating_add(other.objects_per_hour);
        self.pods_deleted = self.pods_deleted.saturating_add(other.pods_deleted);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cost_reads_in_units_that_a_person_can_weigh() {
        let cost =
            Cost { requests_per_second: 4.0, bytes_per_second: 1_200_000, objects_per_hour: 0, pods_deleted: 36 };
        assert_eq!(cost.in_words(), "4.0 requests a second, about 4.3 GB an hour into etcd, 36 pods destroyed");
        assert_eq!(Cost { requests_per_second: 0.01, ..Cost::default() }.in_words(), "one request every 2 min");
    }
}
