//! The counts, for metrics and for the table of controllers. Each controller's come from its best source alone.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

use crate::engine::util::{Table, TableHealth};
use crate::model::{
    Change, ConflictReason, Controller, ControllerRow, Counters, Name, Party, ReadResult, Resource, Source, Time, Verb,
    WriteResult, limits::SERIES,
};

const OTHER: &str = "other";
const MAX_CONTROLLERS: usize = 5_000;

/// Up to this many, an idle controller keeps its row, so that the counts from a long file are whole.
const FEW_CONTROLLERS: usize = 500;

/// A series that has stood still for this long is dropped, so that names which come and go do not pile up.
const SERIES_IDLE_SECONDS: f64 = 24.0 * 3600.0;

#[derive(Default)]
struct Row {
    bumps: u64,
    stored_bytes: u64,
    reads: u64,
    /// By `Source`.
    conflicts: [u64; 4],
    errors: [u64; 4],
    in_audit: bool,
    /// Its log has told of a failed reconcile, so a profile knows it.
    in_logs: bool,
}

impl Row {
    fn absorb(&mut self, other: &Self) {
        self.bumps += other.bumps;
        self.stored_bytes += other.stored_bytes;
        self.reads += other.reads;
        for source in Source::ALL.iter().map(|source| *source as usize) {
            self.conflicts[source] = self.conflicts[source].saturating_add(other.conflicts[source]);
            self.errors[source] = self.errors[source].saturating_add(other.errors[source]);
        }
        self.in_audit |= other.in_audit;
        self.in_logs |= other.in_logs;
    }

    fn conflicts_source(&self, log_is_read: bool) -> Option<Source> {
        let covers = [
            (Source::Audit, self.in_audit),
            (Source::Logs, self.in_logs || log_is_read),
            (Source::Events, self.conflicts[Source::Events as usize] > 0),
            // The 409s in a log that no profile knows count, but displace nothing.
            (Source::Logs, self.conflicts[Source::Logs as usize] > 0),
        ];
        covers.into_iter().find_map(|(source, covers)| covers.then_some(source))
    }

    /// Events and the audit log are lower bounds, so their silence says nothing.
    fn errors_source(&self, log_is_read: bool) -> Option<Source> {
        let has_spoken = [Source::Events, Source::Audit].into_iter().find(|source| self.errors[*source as usize] > 0);
        if self.in_logs || log_is_read { Some(Source::Logs) } else { has_spoken }
    }
}

struct Series<K>(HashMap<K, (u64, Time)>);

impl<K> Default for Series<K> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

/// The cap that all series share.
#[derive(Default)]
struct Budget {
    used: usize,
    dropped: u64,
}

impl<K: Hash + Ord + Clone> Series<K> {
    /// `fold` gives the labels to count under when there is no room for a new series.
    fn add(&mut self, key: K, (count, time): (u64, Time), budget: &mut Budget, fold: impl FnOnce(K) -> K) {
        if let Some(series) = self.0.get_mut(&key) {
            *series = (series.0.saturating_add(count), time);
            return;
        }
        let is_full = budget.used >= SERIES;
        budget.dropped += u64::from(is_full);
        let series = self.0.entry(if is_full { fold(key) } else { key }).or_insert_with(|| {
            budget.used += 1;
            (0, time)
        });
        *series = (series.0.saturating_add(count), time);
    }

    /// Moves the counts of `from` to `to`. `controller` picks the label out of a key.
    fn rename(&mut self, from: &Controller, to: &Controller, controller: fn(&mut K) -> &mut Controller) {
        let moved: Vec<_> = self.0.extract_if(|key, _| controller(&mut key.clone()) == from).collect();
        for (mut key, (count, time)) in moved {
            *controller(&mut key) = to.clone();
            let series = self.0.entry(key).or_insert((0, time));
            *series = (series.0.saturating_add(count), series.1.max(time));
        }
    }

    fn expire(&mut self, now: Time) -> usize {
        self.0.retain(|_, (_, moved)| now.seconds_since(*moved) <= SERIES_IDLE_SECONDS);
        self.0.len()
    }

    fn sorted(&self, is_shown: impl Fn(&K) -> bool) -> Vec<(K, u64)> {
        let mut all: Vec<_> =
            self.0.iter().filter(|(key, _)| is_shown(key)).map(|(key, (count, _))| (key.clone(), *count)).collect();
        all.sort_unstable();
        all
    }
}

pub struct CounterStore {
    rows: Table<Controller, Row>,
    budget: Budget,
    bumps: Series<(Controller, Resource, Change)>,
    conflicts: Series<(Party, Resource, ConflictReason, Source)>,
    errors: Series<(Party, Source)>,
    requests: Series<(Party, Resource, WriteResult)>,
    transitions: Series<(Controller, Resource, Name)>,
    leader_changes: Series<(Name, Name)>,
    /// These have a cap of their own, so that they take no room from the others.
    cost_budget: Budget,
    stored_bytes: Series<(Controller, Resource)>,
    reads: Series<(Controller, Resource, Verb, ReadResult)>,
    pub has_reads: bool,
}

impl Default for CounterStore {
    fn default() -> Self {
        Self {
            rows: Table::new(MAX_CONTROLLERS, SERIES_IDLE_SECONDS),
            budget: Budget::default(),
            bumps: Series::default(),
            conflicts: Series::default(),
            errors: Series::default(),
            requests: Series::default(),
            transitions: Series::default(),
            leader_changes: Series::default(),
            cost_budget: Budget::default(),
            stored_bytes: Series::default(),
            reads: Series::default(),
            has_reads: false,
        }
    }
}

fn other_party() -> Party {
    Controller::from(OTHER).into()
}

impl CounterStore {
    fn update_row(&mut self, controller: &Controller, time: Time, update: impl FnOnce(&mut Row)) {
        if let Some(row) = self.rows.touch(controller, time, Row::default) {
            update(row);
        }
    }

    pub fn bump(&mut self, controller: &Controller, resource: &Resource, change: Change, time: Time) {
        self.update_row(controller, time, |row| row.bumps += 1);
        let key = (controller.clone(), resource.clone(), change);
        self.bumps.add(key, (1, time), &mut self.budget, |_| (OTHER.into(), OTHER.into(), change));
    }

    pub fn store(&mut self, controller: &Controller, resource: &Resource, bytes: u32, time: Time) {
        self.update_row(controller, time, |row| row.stored_bytes += u64::from(bytes));
        let key = (controller.clone(), resource.clone());
        self.stored_bytes.add(key, (bytes.into(), time), &mut self.cost_budget, |_| (OTHER.into(), OTHER.into()));
    }

    pub fn read(&mut self, controller: &Controller, resource: &Resource, verb: Verb, result: ReadResult, time: Time) {
        self.has_reads = true;
        self.update_row(controller, time, |row| row.reads += 1);
        let key = (controller.clone(), resource.clone(), verb, result);
        self.reads.add(key, (1, time), &mut self.cost_budget, |_| (OTHER.into(), OTHER.into(), verb, result));
    }

    /// Two names have turned out to be one controller.
    pub fn rename(&mut self, from: &Controller, to: &Controller, time: Time) {
        if let Some(former) = self.rows.remove(from) {
            self.update_row(to, time, |row| row.absorb(&former));
        }
        self.bumps.rename(from, to, |key| &mut key.0);
        self.conflicts.rename(from, to, |key| &mut key.0.controller);
        self.errors.rename(from, to, |key| &mut key.0.controller);
        self.requests.rename(from, to, |key| &mut key.0.controller);
        self.transitions.rename(from, to, |key| &mut key.0);
        self.stored_bytes.rename(from, to, |key| &mut key.0);
        self.reads.rename(from, to, |key| &mut key.0);
    }

    pub fn conflicts(
        &mut self,
        party: &Party,
        resource: &Resource,
        (reason, source): (ConflictReason, Source),
        count: u64,
        time: Time,
    ) {
        self.update_row(&party.controller, time, |row| {
            row.conflicts[source as usize] = row.conflicts[source as usize].saturating_add(count);
        });
        if self
            .rows
            .get(&party.controller)
            .is_none_or(|row| row.conflicts_source(source == Source::Logs) == Some(source))
        {
            let key = (party.clone(), resource.clone(), reason, source);
            self.conflicts.add(key, (count, time), &mut self.budget, |_| (other_party(), OTHER.into(), reason, source));
        }
    }

    pub fn errors(&mut self, party: &Party, source: Source, count: u64, time: Time) {
        self.update_row(&party.controller, time, |row| {
            row.errors[source as usize] = row.errors[source as usize].saturating_add(count);
            row.in_logs |= source == Source::Logs;
        });
        if self.rows.get(&party.controller).is_none_or(|row| row.errors_source(false) == Some(source)) {
            self.errors.add((party.clone(), source), (count, time), &mut self.budget, |_| (other_party(), source));
        }
    }

    pub fn saw_in_audit(&mut self, controller: &Controller, time: Time) {
        self.update_row(controller, time, |row| row.in_audit = true);
    }

    /// Whether it has stored anything, tried to, or raised a Warning.
    pub fn has_written(&self, controller: &Controller) -> bool {
        self.rows
            .get(controller)
            .is_some_and(|row| row.bumps > 0 || row.in_audit || row.errors[Source::Events as usize] > 0)
    }

    pub fn is_audited(&self, controller: &Controller) -> bool {
        self.rows.get(controller).is_some_and(|row| row.in_audit)
    }

    pub fn request(&mut self, party: &Party, resource: &Resource, result: WriteResult, time: Time) {
        let key = (party.clone(), resource.clone(), result);
        self.requests.add(key, (1, time), &mut self.budget, |_| (other_party(), OTHER.into(), result));
    }

    pub fn transition(&mut self, controller: &Controller, resource: &Resource, condition: Name, time: Time) {
        let key = (controller.clone(), resource.clone(), condition);
        self.transitions.add(key, (1, time), &mut self.budget, |_| (OTHER.into(), OTHER.into(), OTHER.into()));
    }

    pub fn leader_change(&mut self, namespace: &Name, name: &Name, time: Time) {
        self.leader_changes
            .add((namespace.clone(), name.clone()), (1, time), &mut self.budget, |_| (OTHER.into(), OTHER.into()));
    }

    pub fn expire(&mut self, now: Time) {
        if self.rows.len() > FEW_CONTROLLERS {
            self.rows.expire(now);
        }
        self.budget.used = self.bumps.expire(now)
            + self.conflicts.expire(now)
            + self.errors.expire(now)
            + self.requests.expire(now)
            + self.transitions.expire(now)
            + self.leader_changes.expire(now);
        self.cost_budget.used = self.stored_bytes.expire(now) + self.reads.expire(now);
    }

    pub fn health(&self) -> TableHealth {
        self.rows.health()
    }

    /// Those whose log reads 0 errors while another source tells of some.
    pub fn with_doubtful_logs<'l>(&self, logged: &'l HashSet<Controller>) -> Vec<&'l Controller> {
        let is_doubtful = |row: &Row| row.errors[Source::Logs as usize] == 0 && row.errors.iter().any(|n| *n > 0);
        let mut doubtful: Vec<_> = logged.iter().filter(|name| self.rows.get(name).is_some_and(is_doubtful)).collect();
        doubtful.sort_unstable();
        doubtful
    }

    /// `logged` are the controllers whose logs are being read.
    pub fn rows(&self, is_watching: bool, logged: &HashSet<Controller>) -> Vec<ControllerRow> {
        let silent = Row::default();
        let unheard = logged
            .iter()
            .filter(|controller| self.rows.get(controller).is_none())
            .map(|controller| (controller, &silent));
        let describe = |(controller, row): (&Controller, &Row)| {
            let (conflicts_source, errors_source) =
                (row.conflicts_source(logged.contains(controller)), row.errors_source(logged.contains(controller)));
            ControllerRow {
                controller: controller.clone(),
                bumps: is_watching.then_some(row.bumps),
                conflicts: conflicts_source.map(|source| row.conflicts[source as usize]),
                conflicts_source,
                reconcile_errors: errors_source.map(|source| row.errors[source as usize]),
                reconcile_errors_source: errors_source,
                stored_bytes: is_watching.then_some(row.stored_bytes),
                reads: self.has_reads.then_some(row.reads),
            }
        };
        let mut rows: Vec<_> = self.rows.iter().chain(unheard).map(describe).collect();
        let load = |row: &ControllerRow| {
            [row.bumps, row.conflicts, row.reconcile_errors].into_iter().flatten().fold(0, u64::saturating_add)
        };
        rows.sort_unstable_by(|a, b| load(b).cmp(&load(a)).then_with(|| a.controller.cmp(&b.controller)));
        rows
    }

    pub fn counters(&self, logged: &HashSet<Controller>) -> Counters {
        let is_best = |party: &Party, source: Source, best: fn(&Row, bool) -> Option<Source>| {
            self.rows
                .get(&party.controller)
                .is_none_or(|row| best(row, logged.contains(&party.controller)) == Some(source))
        };
        let mut reconcile_errors = self.errors.sorted(|(party, source)| is_best(party, *source, Row::errors_source));
        let zeros = logged.iter().map(|controller| (Party::from(controller.clone()), Source::Logs));
        reconcile_errors.extend(zeros.filter(|key| !self.errors.0.contains_key(key)).map(|key| (key, 0)));
        reconcile_errors.sort_unstable();
        Counters {
            bumps: self.bumps.sorted(|_| true),
            conflicts: self.conflicts.sorted(|(party, _, _, source)| is_best(party, *source, Row::conflicts_source)),
            reconcile_errors,
            write_requests: self.requests.sorted(|_| true),
            condition_transitions: self.transitions.sorted(|_| true),
            leader_changes: self.leader_changes.sorted(|_| true),
            stored_bytes: self.stored_bytes.sorted(|_| true),
            read_requests: self.reads.sorted(|_| true),
            series_dropped: self.budget.dropped + self.cost_budget.dropped,
            ..Counters::default()
        }
    }
}
