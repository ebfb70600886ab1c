//! How the watches are doing, for readiness and for commands that must not call a blind run clean.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Instant,
};

use super::failure::Failure;
use crate::model::{Resource, amounts};

/// Enough to act on, and still one line.
const RESOURCES_NAMED: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    Starting,
    Watching,
    Forbidden,
    /// Its URL answers 404, as when a CRD has just been deleted.
    Missing,
    Failing(Failure),
}

#[derive(Clone, Debug, Default)]
pub struct Status {
    /// Every resource that we mean to watch; `None` until discovery has answered.
    pub resources: Option<BTreeMap<Resource, Phase>>,
    /// Those of them whose objects are in namespaces.
    pub namespaced: BTreeSet<Resource>,
    /// When the discovery began from which they come.
    pub discovered: Option<Instant>,
    /// Why the API server as a whole does not serve us.
    pub outage: Option<Failure>,
    /// Resources that were watched, and whose writes we then missed for good.
    pub gaps: BTreeSet<Resource>,
}

impl Status {
    pub fn phase(&self, resource: &Resource) -> Option<&Phase> {
        self.resources.as_ref()?.get(resource)
    }

    pub fn those(&self, wanted: impl Fn(&Phase) -> bool) -> Vec<&Resource> {
        self.resources.iter().flatten().filter(|(_, phase)| wanted(phase)).map(|(resource, _)| resource).collect()
    }

    /// Whether writes to `resource` may have gone unseen.
    pub fn has_missed(&self, resource: &Resource) -> bool {
        self.outage.is_some() || self.gaps.contains(resource) || matches!(self.phase(resource), Some(Phase::Failing(_)))
    }

    /// Whether every resource is watched, or is known not to be.
    pub fn is_settled(&self) -> bool {
        self.resources.as_ref().is_some_and(|resources| !resources.values().any(|phase| *phase == Phase::Starting))
    }

    /// What readiness waits for. A CRD that is installed later does not make a ready exporter unready.
    pub fn pending(&self, was_ready: bool) -> Vec<String> {
        let starting = self.those(|phase| *phase == Phase::Starting);
        let failing = self.those(|phase| matches!(phase, Phase::Failing(_)));
        let reason = if let Some(failure) = &self.outage {
            format!("the API server ({failure})")
        } else if self.resources.is_none() {
            "the API server's list of resources (discovery)".into()
        } else if !was_ready && !starting.is_empty() {
            format!("the first list of {}", some_of(&starting))
        } else if !failing.is_empty() && self.those(|phase| *phase == Phase::Watching).is_empty() {
            format!("a watch on {}", some_of(&failing))
        } else {
            return Vec::new();
        };
        vec![reason]
    }
}

pub fn some_of(resources: &[&Resource]) -> String {
    amounts::some(resources, RESOURCES_NAMED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pending(phases: [Phase; 2], was_ready: bool) -> Vec<String> {
        let resources = Some(["nodes".into(), "pods".into()].into_iter().zip(phases).collect());
        Status { resources, ..Status::default() }.pending(was_ready)
    }

    #[test]
    fn only_the_first_lists_are_waited_for() {
        assert_eq!(pending([Phase::Watching, Phase::Starting], false), ["the first list of pods"]);
        assert!(pending([Phase::Watching, Phase::Starting], true).is_empty());
    }

    #[test]
    fn one_bad_resource_leaves_us_ready_but_not_all_of_them() {
        assert!(pending([Phase::Watching, Phase::Failing(Failure::Silent)], false).is_empty());
        assert!(pending([Phase::Forbidden, Phase::Forbidden], false).is_empty());
        assert_eq!(pending([Phase::Forbidden, Phase::Failing(Failure::Silent)], true), ["a watch on pods"]);
    }
}
