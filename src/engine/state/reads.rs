//! Gets, lists and watches from the audit log, and which of them ask again for what the reader already has.

use super::traffic::{Focus, Stream};
use crate::{
    engine::{
        object::fingerprint::ValueHasher,
        util::{Meter, RecentCache, Table},
        writers::Writer,
    },
    model::{ApiRequest, Controller, Party, Resource, Thresholds, Time, Verb},
};

const MAX_ACTIVITIES: usize = 10_000;
const MEMORY_SECONDS: f64 = 1800.0;
const RECENT_READS: usize = 32_768;

/// A read counts as a repeat within this time. An informer's watch lasts five minutes at least.
const REPEAT_SECONDS: f64 = 60.0;

/// A thousand nodes that each poll now and then are no storm, so each pod or node is measured by itself. One is
/// followed once it has made this many repeats within `REPEAT_SECONDS`.
const REPEATS_TO_FOLLOW: u32 = 20;
const MAX_READERS: usize = 4;

pub struct ReadActivity {
    pub party: Party,
    pub is_person: bool,
    pub requests: Meter,
    /// The repeats of the busiest pods or nodes.
    pub readers: Vec<(u64, Stream)>,
    pub focus: Focus,
}

pub struct Reads {
    pub activities: Table<(Controller, Resource, Verb), ReadActivity>,
    questions: RecentCache<()>,
    repeat_counts: RecentCache<u32>,
}

impl Default for Reads {
    fn default() -> Self {
        Self {
            activities: Table::new(MAX_ACTIVITIES, MEMORY_SECONDS),
            questions: RecentCache::new(RECENT_READS),
            repeat_counts: RecentCache::new(RECENT_READS / 8),
        }
    }
}

/// Reads do their harm at once, so they must hold for only half as long as writes.
pub fn window_seconds(thresholds: &Thresholds) -> f64 {
    thresholds.storm_seconds / 2.0
}

impl Reads {
    /// `changed` is when the object last changed, if it is watched.
    pub fn note(
        &mut self,
        request: &ApiRequest,
        writer: &Writer,
        changed: Option<Time>,
        hasher: &ValueHasher,
        thresholds: &Thresholds,
    ) {
        let ApiRequest { time, verb, object, .. } = request;
        let window = window_seconds(thresholds);
        let reader = hasher.hash((&request.user, &request.pod, verb, &object.resource));
        let mut is_a_repeat = false;
        // Without its selectors, one list cannot be told from another.
        if !request.is_continued && (request.has_parameters || *verb == Verb::Get) {
            let question =
                hasher.hash((reader, &object.namespace, &object.name, &request.subresource, request.selector));
            if let Some((asked, ())) = self.questions.replace(question, *time, ()) {
                let has_changed = changed.is_some_and(|changed| (asked..=*time).contains(&changed));
                is_a_repeat = time.seconds_since(asked) <= REPEAT_SECONDS && !has_changed;
            }
        }
        let is_busy = is_a_repeat && self.count_repeat(reader, *time) >= REPEATS_TO_FOLLOW;

        let key = (writer.party.controller.clone(), object.resource.clone(), *verb);
        let new_activity = || ReadActivity {
            party: writer.party.clone(),
            is_person: writer.is_person(),
            requests: Meter::default(),
            readers: Vec::new(),
            focus: Focus::default(),
        };
        let Some(activity) = self.activities.touch(&key, *time, new_activity) else { return };
        activity.requests.add(*time, 1.0, window);
        activity.focus.note(object);
        if is_busy && !activity.readers.iter().any(|(known, _)| *known == reader) {
            activity.make_room(*time, thresholds);
            if activity.readers.len() < MAX_READERS {
                activity.readers.push((reader, Stream::default()));
            }
        }
        if is_a_repeat && let Some((_, repeats)) = activity.readers.iter_mut().find(|(known, _)| *known == reader) {
            repeats.note(object, 0, *time, window);
        }
    }

    fn count_repeat(&mut self, reader: u64, time: Time) -> u32 {
        let (since, count) = match self.repeat_counts.get(reader) {
            Some((since, count)) if time.seconds_since(since) <= REPEAT_SECONDS => (since, count + 1),
            _ => (time, 1),
        };
        self.repeat_counts.replace(reader, since, count);
        count
    }
}

impl ReadActivity {
    /// Drops the readers that have had their chance, and are far from a storm.
    fn make_room(&mut self, now: Time, thresholds: &Thresholds) {
        self.readers.retain(|(_, repeats)| {
            let is_new = now.seconds_since(repeats.requests.first) < REPEAT_SECONDS / 4.0;
            is_new || repeats.requests.rate(now) >= thresholds.storm_reads_per_second / 2.0
        });
    }
}
