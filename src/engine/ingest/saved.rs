//! Objects from a list that someone saved. They show one moment, and nothing that happened after it.

use super::{ObjectVersion, Tables};
use crate::model::{Action, ObjectEvent, Observation, Time};

/// The list may be years older than the rest of the input, so its time does not count as observed.
pub fn is_saved(observation: &Observation) -> bool {
    matches!(observation, Observation::Object(ObjectEvent { action: Action::Saved { .. }, .. }))
}

/// For an object that has been taken into the state like any other.
pub fn note(tables: &mut Tables<'_>, seen: &ObjectVersion<'_>, written: Time) {
    let state = &mut *tables.state;
    tables.stats.coverage.has_saved_objects = true;
    state.workloads.saved = state.workloads.saved.max(seen.time);
    if let Some(pod) = state.objects.get(&seen.object).and_then(|tracked| tracked.pod.as_ref()) {
        let workload = (seen.object.namespace.clone(), (*pod.workload).into());
        let changed = state.workloads.saved_changes.entry(workload).or_default();
        *changed = written.max(*changed);
    }
}
