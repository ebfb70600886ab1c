//! Joins accepted requests from the audit log to the bumps that they made. One that made none stored nothing.
//!
//! A PUT says which version it replaces. A PATCH does not, so it goes by time and manager. A bump that managedFields
//! could not name is given to a request only while no other writer's fits as well.

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;

use super::Writer;
use crate::engine::{object::fingerprint::ValueHash, util::TableHealth};
use crate::model::{ApiRequest, ObjectRef, Time, Verb, limits};

/// The audit log names a write up to this much later.
pub const AUDIT_DELAY_SECONDS: f64 = 150.0;

/// The API server holds a batch of audit entries for up to this long.
pub const AUDIT_BATCH_SECONDS: f64 = 30.0;

/// A cloud's log service takes longer still. Bumps wait for it while there is room.
const SHIPPED_DELAY_SECONDS: f64 = limits::AUDIT_DELAY.as_secs_f64() + AUDIT_DELAY_SECONDS;

/// How long the lateness of an entry is expected of further ones.
const LATENESS_MEMORY_SECONDS: f64 = 1800.0;

/// 700 bumps a second, for as long as an API server's own entries may take.
const MAX_BUMPS: usize = 100_000;
const MAX_BUMPS_FOR_SHIPPED_ENTRIES: usize = MAX_BUMPS / 4 * 3;

/// How long after its request a bump may reach us and still be known by its time, and how much clocks may differ.
const DELIVERY_SECONDS: f64 = 1.0;
const SKEW_SECONDS: f64 = 0.25;

/// With a watch that lags or clocks that differ, a bump this near still shows that the request stored something.
const DOUBT_SECONDS: f64 = 15.0;

pub struct Bump {
    time: Time,
    replaced_version: u64,
    /// As managedFields named it.
    writer: Arc<Writer>,
    kind: BumpKind,
    matched: Option<Match>,
    /// Some request has been counted as having stored it.
    is_counted: bool,
}

#[derive(Clone)]
pub enum BumpKind {
    /// The write's number and fields in the object's history, if it has one.
    Change(u32, Arc<[u64]>),
    /// With the object's family.
    Deletion(Option<ValueHash>),
}

#[derive(Clone)]
struct Match {
    writer: Arc<Writer>,
    is_certain: bool,
}

/// What a request turns out to have done.
#[derive(Default)]
pub struct Joined {
    pub stored: bool,
    pub attribution: Option<Attribution>,
}

pub struct Attribution {
    pub kind: BumpKind,
    pub time: Time,
    /// `None` takes back an earlier name, which has become doubtful.
    pub writer: Option<Arc<Writer>>,
    pub was_hidden: bool,
}

#[derive(Default)]
pub struct AuditJoin {
    bumps: HashMap<ObjectRef, VecDeque<Bump>>,
    count: usize,
    /// Since then, every bump is here.
    whole_since: Time,
    /// The latest that a recent entry has come, and when it did.
    lateness: (f64, Time),
    pub health: TableHealth,
}

impl AuditJoin {
    pub fn store(&mut self, object: &ObjectRef, stored: Bump) {
        if self.count >= MAX_BUMPS {
            self.whole_since = stored.time;
            self.health.note_overflow(stored.time);
            return;
        }
        self.count += 1;
        self.bumps.entry(object.clone()).or_insert_with(|| VecDeque::with_capacity(1)).push_back(stored);
    }

    /// Bumps may have been missed up to `time`.
    pub fn note_gap(&mut self, time: Time) {
        self.whole_since = self.whole_since.max(time);
    }

    /// Whether a bump would be here if the request had made one.
    pub fn would_know(&self, request: &ApiRequest, now: Time) -> bool {
        request.received > self.whole_since
            && (0.0..SHIPPED_DELAY_SECONDS - DOUBT_SECONDS).contains(&now.seconds_since(request.received))
    }

    pub fn note_lateness(&mut self, seconds: f64, now: Time) {
        let seconds = seconds.min(limits::AUDIT_DELAY.as_secs_f64());
        if seconds >= self.lateness.0 || now.seconds_since(self.lateness.1) > LATENESS_MEMORY_SECONDS {
            self.lateness = (seconds, now);
        }
    }

    /// How long the next entries may take to come.
    pub fn expected_delay_seconds(&self) -> f64 {
        self.lateness.0.max(AUDIT_BATCH_SECONDS)
    }

    pub fn expire(&mut self, now: Time) {
        let mut kept_seconds = SHIPPED_DELAY_SECONDS;
        if self.count > MAX_BUMPS_FOR_SHIPPED_ENTRIES {
            kept_seconds = AUDIT_DELAY_SECONDS;
            self.note_gap(now.plus_seconds(DOUBT_SECONDS - kept_seconds));
        }
        self.bumps.retain(|_, bumps| {
            let old = bumps.partition_point(|bump| now.seconds_since(bump.time) > kept_seconds);
            bumps.drain(..old);
            self.count -= old;
            !bumps.is_empty()
        });
    }

    pub fn join(&mut self, request: &ApiRequest, writer: &Arc<Writer>) -> Joined {
        let Some(bumps) = self.bumps.get_mut(&request.object) else { return Joined::default() };
        let bumps = bumps.make_contiguous();
        let deletes = request.verb == Verb::Delete || request.subresource.as_deref() == Some("eviction");
        let is_its_own = |bump: &Bump| bump.writer.manager.as_ref() == Some(&request.manager);
        let is_on_time = |bump: &Bump| {
            (request.received.plus_seconds(-SKEW_SECONDS)..=request.time.plus_seconds(DELIVERY_SECONDS))
                .contains(&bump.time)
        };

        // The version that `/scale` sends is the object's own.
        if let Some(sent) = request.sent_version.filter(|sent| request.verb == Verb::Update && *sent != 0) {
            let at = bumps.binary_search_by_key(&sent, |bump| bump.replaced_version).ok();
            let fits = |bump: &&mut Bump| is_its_own(bump) || (bump.writer.is_unknown() && is_on_time(bump));
            let Some(bump) = at.and_then(|at| bumps.get_mut(at)).filter(fits) else { return Joined::default() };
            // Of several PUTs that sent one version, the last made the bump.
            let stored = !bump.matched.as_ref().is_some_and(|found| found.is_certain);
            return Joined {
                stored,
                attribution: Some(bump.match_with(writer, true)).filter(|_| matches!(bump.kind, BumpKind::Change(..))),
            };
        }

        let from = bumps.partition_point(|bump| bump.time < request.received.plus_seconds(-DOUBT_SECONDS));
        let to = bumps.partition_point(|bump| bump.time <= request.time.plus_seconds(DOUBT_SECONDS));
        let near = &mut bumps[from..to.max(from)];
        let is_alike = |bump: &Bump| deletes == matches!(bump.kind, BumpKind::Deletion(_));
        let is_free = |bump: &Bump| bump.matched.is_none() && is_alike(bump);
        let timely = near.partition_point(|bump| bump.time < request.received.plus_seconds(-SKEW_SECONDS));
        let first_on_time = |near: &[Bump], fits: &dyn Fn(&Bump) -> bool| {
            near[timely..].iter().take_while(|bump| is_on_time(bump)).position(fits).map(|at| timely + at)
        };
        let own = first_on_time(near, &|bump| is_free(bump) && is_its_own(bump));
        if let Some(at) = own.or_else(|| first_on_time(near, &|bump| is_free(bump) && bump.writer.is_unknown())) {
            return Joined { stored: !near[at].is_counted, attribution: Some(near[at].match_with(writer, false)) };
        }
        let is_disputed = |bump: &Bump| {
            let is_rival = |found: &Match| !found.is_certain && found.writer.party != writer.party;
            is_alike(bump)
                && !deletes
                && bump.writer.is_unknown()
                && bump.time >= request.received
                && bump.matched.as_ref().is_some_and(is_rival)
        };
        if let Some(at) = first_on_time(near, &is_disputed) {
            return Joined {
                stored: false,
                attribution: Some(Attribution { writer: None, ..near[at].match_with(writer, false) }),
            };
        }
        // The bump of a request in a gap was never seen, so one that is merely near is another request's.
        if request.received <= self.whole_since {
            return Joined::default();
        }
        let doubtful = near.iter_mut().find(|bump| is_free(bump) && is_its_own(bump) && !bump.is_counted);
        // A later request whose time fits better may still put its name to the bump.
        Joined { stored: doubtful.map(|bump| bump.is_counted = true).is_some(), attribution: None }
    }
}

impl Bump {
    pub fn new(time: Time, replaced_version: u64, writer: Arc<Writer>, kind: BumpKind) -> Self {
        Self { time, replaced_version, writer, kind, matched: None, is_counted: false }
    }

    fn match_with(&mut self, writer: &Arc<Writer>, is_certain: bool) -> Attribution {
        self.matched = Some(Match { writer: writer.clone(), is_certain });
        Attribution {
            kind: self.kind.clone(),
            time: self.time,
            writer: Some(writer.clone()),
            was_hidden: self.writer.is_unknown(),
        }
    }
}
