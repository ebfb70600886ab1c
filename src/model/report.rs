//! What the engine knows at one moment: the seam between the engine and outputs.

use std::sync::Arc;

use serde::Serialize;

use super::{Activity, Controller, Cost, Counters, Finding, Resource, RunState, Skipped, Source, Time, WatchHealth};

pub const REPORT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    pub version: u32,
    pub sources: Vec<Source>,
    /// Active ones first, then by severity, then the newest.
    pub findings: Vec<Finding>,
    /// The costliest first: `limits::ACTIVITIES` of them, and every one behind a finding.
    pub activities: Vec<Activity>,
    /// The busiest first.
    pub controllers: Vec<ControllerRow>,
    /// The span of time that the counts cover; `None` before the first observation.
    pub since: Option<Time>,
    pub until: Option<Time>,
    /// Outputs write it together with the verdict on it.
    #[serde(skip)]
    pub coverage: Coverage,
    #[serde(skip)]
    pub counters: Counters,
    #[serde(skip)]
    pub run: RunState,
}

impl Report {
    /// Puts the costliest first: controllers, and findings among the active and among the resolved.
    pub fn sort_by_cost(&mut self) {
        self.controllers.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
        self.findings.sort_by(|a, b| b.active.cmp(&a.active).then(b.cost.weight().total_cmp(&a.cost.weight())));
    }
}

/// `None` means that no source measures it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ControllerRow {
    pub controller: Controller,
    pub bumps: Option<u64>,
    pub conflicts: Option<u64>,
    pub conflicts_source: Option<Source>,
    pub reconcile_errors: Option<u64>,
    pub reconcile_errors_source: Option<Source>,
    /// The size of the versions that it stored, as JSON.
    pub stored_bytes: Option<u64>,
    /// Its gets, lists and watches.
    pub reads: Option<u64>,
}

impl ControllerRow {
    /// All rows cover the same span, so their totals compare as rates do.
    fn weight(&self) -> f64 {
        let requests: u64 = [self.bumps, self.conflicts, self.reads].into_iter().flatten().sum();
        let bytes = self.stored_bytes.unwrap_or(0);
        Cost { requests_per_second: requests as f64, bytes_per_second: bytes, ..Cost::default() }.weight()
    }
}

/// What we can and cannot see.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Coverage {
    /// Configured sources only.
    pub sources: Vec<SourceHealth>,
    /// Every resource whose list has ended, well or badly.
    pub resources: Vec<ResourceHealth>,
    pub resources_not_watched: usize,
    /// Whole sentences: what is missing, what it would add, and how to turn it on.
    pub hints: Vec<String>,
    pub skipped_total: u64,
    /// The first of them.
    pub skipped: Vec<Skipped>,
    /// Findings that the config file's ignore rules hide, by rule.
    pub ignored: Vec<Ignored>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SourceHealth {
    pub source: Source,
    pub up: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ResourceHealth {
    pub resource: Resource,
    pub state: WatchHealth,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Ignored {
    pub reason: String,
    pub findings: usize,
}

/// What a running exporter publishes for its outputs.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub report: Arc<Report>,
    /// What `/readyz` waits for; empty when ready.
    pub pending: Vec<String>,
    /// How long the observation last handled had waited for the engine.
    pub lag_seconds: f64,
    pub queue_bytes: u64,
}
