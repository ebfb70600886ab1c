//! Joins accepted requests from the audit log to the bumps that they made. One that made none stored nothing.
//!
//! A PUT says which version it replaces. A PATCH does not, so it goes by time and manager. A bump that managedFields
//! could not name is given to a request only while no other writer's fits as well.

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;

use super::{fingerprint::Code, history::AUDIT_DELAY_SECONDS, identity::Writer};
use crate::model::{ApiRequest, ObjectRef, Time, Verb};

/// 700 bumps a second, for as long as their entries may take.
const MAX_BUMPS: usize = 100_000;

/// How long after its request a bump may reach us and still be known by its time, and how much clocks may differ.
const DELIVERY_SECONDS: f64 = 1.0;
const SKEW_SECONDS: f64 = 0.25;

/// With a watch that lags or clocks that differ, a bump this near still shows that the request stored something.
const DOUBT_SECONDS: f64 = 15.0;

pub struct Stored {
    time: Time,
    replaced_version: u64,
    /// As managedFields named it.
    writer: Arc<Writer>,
    effect: Effect,
    claimed_by: Option<Claim>,
    /// Some request has been counted as having stored it.
    is_counted: bool,
}

#[derive(Clone)]
pub enum Effect {
    /// The write's number and tracks in the object's history, if it has one.
    Change(u32, Arc<[u64]>),
    /// With the object's family.
    Deletion(Option<Code>),
}

#[derive(Clone)]
struct Claim {
    writer: Arc<Writer>,
    is_certain: bool,
}

/// What a request turns out to have done.
#[derive(Default)]
pub struct Joined {
    pub stored: bool,
    pub signed: Option<Signed>,
}

pub struct Signed {
    pub effect: Effect,
    pub time: Time,
    /// `None` takes back an earlier name, which has become doubtful.
    pub writer: Option<Arc<Writer>>,
    pub was_hidden: bool,
}

#[derive(Default)]
pub struct Join {
    bumps: HashMap<ObjectRef, VecDeque<Stored>>,
    count: usize,
    /// Since then, every bump is here.
    whole_since: Time,
    pub evicted: u64,
}

impl Join {
    pub fn store(&mut self, object: &ObjectRef, stored: Stored) {
        if self.count >= MAX_BUMPS {
            (self.whole_since, self.evicted) = (stored.time, self.evicted + 1);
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
            && (0.0..AUDIT_DELAY_SECONDS - DOUBT_SECONDS).contains(&now.seconds_since(request.received))
    }

    pub fn expire(&mut self, now: Time) {
        self.bumps.retain(|_, bumps| {
            let old = bumps.partition_point(|bump| now.seconds_since(bump.time) > AUDIT_DELAY_SECONDS);
            bumps.drain(..old);
            self.count -= old;
            !bumps.is_empty()
        });
    }

    pub fn join(&mut self, request: &ApiRequest, writer: &Arc<Writer>) -> Joined {
        let Some(bumps) = self.bumps.get_mut(&request.object) else { return Joined::default() };
        let bumps = bumps.make_contiguous();
        let deletes = request.verb == Verb::Delete || request.subresource.as_deref() == Some("eviction");
        let is_its_own = |bump: &Stored| bump.writer.manager.as_ref() == Some(&request.manager);
        let is_on_time = |bump: &Stored| {
            (request.received.plus_seconds(-SKEW_SECONDS)..=request.time.plus_seconds(DELIVERY_SECONDS))
                .contains(&bump.time)
        };

        // The version that `/scale` sends is the object's own.
        if let Some(sent) = request.sent_version.filter(|sent| request.verb == Verb::Update && *sent != 0) {
            let at = bumps.binary_search_by_key(&sent, |bump| bump.replaced_version).ok();
            let fits = |bump: &&mut Stored| is_its_own(bump) || (bump.writer.is_unknown() && is_on_time(bump));
            let Some(bump) = at.and_then(|at| bumps.get_mut(at)).filter(fits) else { return Joined::default() };
            // Of several PUTs that sent one version, the last made the bump.
            let stored = !bump.claimed_by.as_ref().is_some_and(|claim| claim.is_certain);
            return Joined {
                stored,
                signed: Some(bump.claim(writer, true)).filter(|_| matches!(bump.effect, Effect::Change(..))),
            };
        }

        let from = bumps.partition_point(|bump| bump.time < request.received.plus_seconds(-DOUBT_SECONDS));
        let to = bumps.partition_point(|bump| bump.time <= request.time.plus_seconds(DOUBT_SECONDS));
        let near = &mut bumps[from..to.max(from)];
        let is_alike = |bump: &Stored| deletes == matches!(bump.effect, Effect::Deletion(_));
        let is_free = |bump: &Stored| bump.claimed_by.is_none() && is_alike(bump);
        let timely = near.partition_point(|bump| bump.time < request.received.plus_seconds(-SKEW_SECONDS));
        let first_on_time = |near: &[Stored], fits: &dyn Fn(&Stored) -> bool| {
            near[timely..].iter().take_while(|bump| is_on_time(bump)).position(fits).map(|at| timely + at)
        };
        let own = first_on_time(near, &|bump| is_free(bump) && is_its_own(bump));
        if let Some(at) = own.or_else(|| first_on_time(near, &|bump| is_free(bump) && bump.writer.is_unknown())) {
            return Joined { stored: !near[at].is_counted, signed: Some(near[at].claim(writer, false)) };
        }
        let is_disputed = |bump: &Stored| {
            let is_rival = |claim: &Claim| !claim.is_certain && claim.writer.party != writer.party;
            is_alike(bump)
                && !deletes
                && bump.writer.is_unknown()
                && bump.time >= request.received
                && bump.claimed_by.as_ref().is_some_and(is_rival)
        };
        if let Some(at) = first_on_time(near, &is_disputed) {
            return Joined { stored: false, signed: Some(Signed { writer: None, ..near[at].claim(writer, false) }) };
        }
        let doubtful = near.iter_mut().find(|bump| is_free(bump) && is_its_own(bump) && !bump.is_counted);
        // A later request whose time fits better may still put its name to the bump.
        Joined { stored: doubtful.map(|bump| bump.is_counted = true).is_some(), signed: None }
    }
}

impl Stored {
    pub fn new(time: Time, replaced_version: u64, writer: Arc<Writer>, effect: Effect) -> Self {
        Self { time, replaced_version, writer, effect, claimed_by: None, is_counted: false }
    }

    fn claim(&mut self, writer: &Arc<Writer>, is_certain: bool) -> Signed {
        self.claimed_by = Some(Claim { writer: writer.clone(), is_certain });
        Signed {
            effect: self.effect.clone(),
            time: self.time,
            writer: Some(writer.clone()),
            was_hidden: self.writer.is_unknown(),
        }
    }
}
