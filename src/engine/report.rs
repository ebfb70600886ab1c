//! What the engine knows, as outputs take it.

use super::{Engine, coverage::NAMED_IN_A_HINT, follow::Follower, history::History, prose};
use crate::model::{Controller, Counters, Finding, ObjectRef, REPORT_VERSION, Report, Source};

const BUSIEST: usize = 20;

/// An object written less often than every few minutes is not busy.
const MIN_BUSY_PER_SECOND: f64 = 0.01;

impl Engine {
    pub fn report(&self) -> Report {
        let logged = self.logged_controllers();
        let mut coverage = self.coverage.report();
        coverage.ignored = self.ledger.ignored();
        coverage.hints.extend(self.ledger.hint());
        coverage.hints.extend(hint_at_unknown_frameworks(&self.tally.with_doubtful_logs(&logged)));
        Report {
            version: REPORT_VERSION,
            sources: coverage.sources.iter().map(|health| health.source).collect(),
            findings: self.findings(),
            activities: Vec::new(),
            controllers: self.tally.rows(self.coverage.has(Source::Watch), &logged),
            since: self.since,
            until: self.since.map(|_| self.now),
            coverage,
            counters: Counters {
                busiest: self.busiest(),
                relists: self.coverage.relists.clone().into_iter().collect(),
                observations: self.coverage.observations.clone().into_iter().collect(),
                input_skipped: self.coverage.skipped_by_reason.clone().into_iter().collect(),
                evictions: self.evictions(),
                objects_tracked: self.objects.len() as u64,
                ..self.tally.counters(&logged)
            },
        }
    }

    /// A followed object is named by each finding that it is one of the many in.
    fn findings(&self) -> Vec<Finding> {
        let mut findings = self.ledger.findings();
        let Some(Follower { object, .. }) = &self.follower else { return findings };
        for finding in findings.iter_mut().filter(|finding| !finding.concerns(object)) {
            if self.board.findings_on(object).any(|id| *id == finding.id) {
                finding.examples.push(object.clone());
            }
        }
        findings
    }

    fn busiest(&self) -> Vec<((Controller, ObjectRef), f64)> {
        let rated = self
            .histories
            .iter()
            .filter(|(_, history)| history.writes > 1)
            .map(|(object, history)| (history.per_second(self.now), object, history));
        let mut busy: Vec<_> = rated.filter(|(rate, ..)| *rate >= MIN_BUSY_PER_SECOND).collect();
        busy.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(b.1)));
        let telling = busy
            .into_iter()
            .filter(|(_, _, history)| !history.is_heartbeat(self.now, self.thresholds.hot_writes_per_second));
        let label = |(rate, object, history): (f64, &ObjectRef, &History)| {
            Some(((self.identity.current(history.main_writer()?, object).controller, object.clone()), rate))
        };
        let mut busiest: Vec<_> = telling.filter_map(label).take(BUSIEST).collect();
        busiest.sort_by(|a, b| a.0.cmp(&b.0));
        busiest
    }

    fn evictions(&self) -> Vec<(&'static str, u64)> {
        vec![
            ("attempts", self.attempts.0.evicted),
            ("audit_join", self.join.evicted),
            ("conditions", self.degradations.evicted()),
            ("controllers", self.tally.evicted()),
            ("fallout", self.fallouts.0.evicted),
            ("findings", self.ledger.evicted),
            ("histories", self.histories.evicted),
            ("lineages", self.lineages.lines.evicted + self.lineages.piles.evicted),
            ("locks", self.locks.0.evicted),
            ("names", self.identity.evicted()),
            ("symptoms", self.board.evicted),
        ]
    }
}

/// A log whose framework we do not know looks like one with no failure in it.
fn hint_at_unknown_frameworks(controllers: &[&Controller]) -> Option<String> {
    (!controllers.is_empty()).then(|| {
        format!(
            "0 reconcile errors may be too few for {}: the log has no failed reconcile in a form that is known, \
             but Warning Events or refused writes were seen. Read the log itself.",
            prose::some(controllers, NAMED_IN_A_HINT)
        )
    })
}
