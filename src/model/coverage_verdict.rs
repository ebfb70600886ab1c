//! Whether the absence of a finding means anything. Every output takes its answer from here.

use super::{Report, Snapshot, Source, WatchHealth, amounts, spelled_enum};

/// A fast loop is meant to be named within a minute, which an engine this far behind cannot do.
const MAX_LAG_SECONDS: f64 = 60.0;

/// Of the resources whose watch fails. The report lists them all.
const MAX_NAMED: usize = 3;

spelled_enum!(CoverageState {
    /// All that was asked for is seen.
    Full = "full",
    /// A fault could be going on unseen.
    Partial = "partial",
    Blind = "blind",
});

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct CoverageVerdict {
    pub state: CoverageState,
    /// Why it is not full, the worst first. Each is a clause in lower case.
    pub gaps: Vec<String>,
}

impl Snapshot {
    pub fn coverage_verdict(&self) -> CoverageVerdict {
        let report = &self.report;
        if !self.pending.is_empty() || report.until.is_none() || report.watches_nothing() {
            return CoverageVerdict { state: CoverageState::Blind, gaps: vec!["nothing is observed".into()] };
        }
        let mut gaps = Vec::new();
        let down: Vec<Source> = report.coverage.sources.iter().filter(|it| !it.up).map(|it| it.source).collect();
        if !down.is_empty() {
            gaps.push(format!("a source is down ({})", amounts::some(down, MAX_NAMED)));
        }
        if report.count_resources(WatchHealth::Error) > 0 {
            gaps.push("a watch is failing".into());
        }
        if report.count_resources(WatchHealth::Forbidden) > report.count_resources(WatchHealth::Ok) {
            gaps.push("most resources are forbidden".into());
        }
        if self.lag_seconds > MAX_LAG_SECONDS {
            gaps.push("the engine is behind".into());
        }
        let state = if gaps.is_empty() { CoverageState::Full } else { CoverageState::Partial };
        CoverageVerdict { state, gaps }
    }
}

impl Report {
    fn count_resources(&self, state: WatchHealth) -> usize {
        self.coverage.resources.iter().filter(|health| health.state == state).count()
    }

    fn watches_nothing(&self) -> bool {
        !self.coverage.resources.is_empty() && self.count_resources(WatchHealth::Ok) == 0
    }
}
