//! What a condition's type, status and reason say, by the conventions that most kinds follow.

use super::fingerprint::{Edit, Node, Step, ValueHash, spell};
use crate::{
    engine::util::words,
    model::{Conflict, FieldPath},
};

/// In a type, these make True the bad status. In a reason, they say that something is wrong.
const TROUBLE_WORDS: [&str; 22] = [
    "Degraded",
    "Failed",
    "Failing",
    "Failure",
    "Error",
    "Errors",
    "Errored",
    "Stalled",
    "Unhealthy",
    "Unavailable",
    "Unreachable",
    "Invalid",
    "Not",
    "No",
    "Conflict",
    "Conflicted",
    "Blocked",
    "Missing",
    "Pressure",
    "Crashing",
    "Pending",
    "Warning",
];

/// In a type, these make False the bad status.
const HEALTH_WORDS: [&str; 14] = [
    "Ready",
    "Available",
    "Healthy",
    "Synced",
    "Serving",
    "Connected",
    "Reachable",
    "Valid",
    "Accepted",
    "Programmed",
    "Reconciled",
    "Succeeded",
    "Success",
    "Up",
];

/// In a type, these say what is going on. Either status is healthy.
const ACTIVITY_WORDS: [&str; 10] =
    ["Progressing", "Progress", "Reconciling", "Active", "Idle", "Busy", "Paused", "Suspended", "Limited", "Scaled"];

/// States that say a pass has come to its end.
const RESTING_WORDS: [&str; 9] =
    ["Successful", "Succeeded", "Success", "Complete", "Completed", "Done", "Finished", "Idle", "Synced"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polarity {
    TrueIsGood,
    TrueIsBad,
    /// It says what is going on, not whether all is well.
    Activity,
    /// Its name does not tell.
    Unclear,
}

impl Polarity {
    pub fn of(condition_type: &str) -> Self {
        if words::has_any(condition_type, &TROUBLE_WORDS) {
            Self::TrueIsBad
        } else if words::has_any(condition_type, &HEALTH_WORDS) {
            Self::TrueIsGood
        } else if words::has_any(condition_type, &ACTIVITY_WORDS) {
            Self::Activity
        } else {
            Self::Unclear
        }
    }
}

/// What a phase or a reason says about the pass that wrote it. A word alone never decides a verdict.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PassState {
    #[default]
    Unstated,
    /// Such as `Reconciling` or `BackupInProgress`, but not `NotResponding`.
    UnderWay,
    Finished,
}

impl PassState {
    pub fn of(word: &str) -> Self {
        let parts = words::split(word);
        if parts.iter().any(|part| words::is_one_of(part, &TROUBLE_WORDS)) {
            Self::Unstated
        } else if parts.iter().any(|part| words::is_one_of(part, &RESTING_WORDS)) {
            Self::Finished
        } else if parts.iter().any(|part| part.ends_with("ing") || part.eq_ignore_ascii_case("Progress")) {
            Self::UnderWay
        } else {
            Self::Unstated
        }
    }
}

/// Whether the object says that it is Ready or Available, and none of those says otherwise.
pub fn is_ready(root: Node<'_>) -> bool {
    let mut is_ready = false;
    for condition in root.items_at(&["status", "conditions"]) {
        match (condition.text_at(&["type"]), condition.text_at(&["status"])) {
            ("Ready" | "Available", "True") => is_ready = true,
            // Crossplane keeps Ready for the resource, and has Synced for the reconcile.
            ("Ready" | "Available", _) | ("Synced", "False") | ("Degraded" | "Stalled", "True") => return false,
            _ => {}
        }
    }
    is_ready
}

pub fn is_condition_field(edit: &Edit<'_>, field: &str) -> bool {
    match edit.steps[..] {
        [.., Step::Keyed { item, .. } | Step::Indexed { item, .. }, Step::Field(name)] => {
            name == field && item.get("type").is_some() && item.get("status").is_some()
        }
        _ => false,
    }
}

/// A condition that is bad, and says that a 409 is why.
pub struct ConflictCondition<'t> {
    pub item: Node<'t>,
    pub conflict: Conflict,
}

impl<'t> ConflictCondition<'t> {
    pub fn find_all(root: Node<'t>) -> Vec<Self> {
        let mut found = Vec::new();
        for item in root.items_at(&["status", "conditions"]) {
            let Some(conflict) = Conflict::find(item.text_at(&["message"])) else { continue };
            let true_is_bad = Polarity::of(item.text_at(&["type"])) == Polarity::TrueIsBad;
            if true_is_bad == (item.text_at(&["status"]) == "True") {
                found.push(Self { item, conflict });
            }
        }
        found
    }

    pub fn steps_to(&self, field: &'t str) -> [Step<'t>; 4] {
        let key = self.item.get("type").map_or(ValueHash::BLANK, Node::code);
        let item = Step::Keyed { by: "type", key, item: self.item };
        [Step::Field("status"), Step::Field("conditions"), item, Step::Field(field)]
    }

    pub fn status_path(&self) -> FieldPath {
        spell(&self.steps_to("status"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_read_by_whole_words() {
        assert_eq!(Polarity::of("NotificationsReady"), Polarity::TrueIsGood);
        assert_eq!(Polarity::of("NotReady"), Polarity::TrueIsBad);
        assert_eq!(Polarity::of("Serving"), Polarity::TrueIsGood);
        assert_eq!(Polarity::of("BackupInProgress"), Polarity::Activity);
    }

    #[test]
    fn a_reason_that_names_trouble_is_no_pass_under_way() {
        assert_eq!(PassState::of("Reconciling"), PassState::UnderWay);
        assert_eq!(PassState::of("NotResponding"), PassState::Unstated);
    }
}
