//! Conditions that have been bad because of a 409.

use std::sync::Arc;

use crate::{
    engine::{
        object::conditions::ConflictCondition,
        util::{Ring, Table},
        writers::Writer,
    },
    model::{FieldPath, Name, ObjectRef, Resource, Time},
};

const MAX_OBJECTS: usize = 5_000;

/// Episodes within this time count together.
const MEMORY_SECONDS: f64 = 2.0 * 3600.0;

/// One stretch of time for which one condition showed a 409.
pub struct Episode {
    pub condition: Name,
    pub field: FieldPath,
    pub bad_status: &'static str,
    /// The object that the 409 was about.
    pub refused: Option<(Resource, Name)>,
    pub writer: Arc<Writer>,
    pub began: Time,
    pub ended: Option<Time>,
}

pub struct Degradations(pub Table<ObjectRef, Ring<Episode, 16>>);

impl Default for Degradations {
    fn default() -> Self {
        Self(Table::new(MAX_OBJECTS, MEMORY_SECONDS))
    }
}

impl Degradations {
    /// `bad` are all the object's conditions that show a 409 now. Returns whether an episode began or ended.
    pub fn note(&mut self, object: &ObjectRef, time: Time, bad: &[(ConflictCondition<'_>, Arc<Writer>)]) -> bool {
        let episodes = if bad.is_empty() { self.0.get_mut(object) } else { self.0.touch(object, time, Ring::default) };
        let Some(episodes) = episodes else { return false };
        let mut has_changed = false;
        for episode in episodes.iter_mut().filter(|episode| episode.ended.is_none()) {
            if !bad.iter().any(|(found, _)| found.item.text_at(&["type"]) == &*episode.condition) {
                episode.ended = Some(time);
                has_changed = true;
            }
        }
        episodes.retain(|episode| episode.ended.is_none_or(|ended| time.seconds_since(ended) <= MEMORY_SECONDS));
        for (found, writer) in bad {
            let condition = Name::from(found.item.text_at(&["type"]));
            if !episodes.iter().any(|episode| episode.ended.is_none() && episode.condition == condition) {
                episodes.push(Episode {
                    condition,
                    field: found.status_path(),
                    bad_status: found
                        .item
                        .get("status")
                        .and_then(|status| status.code().constant())
                        .unwrap_or("Unknown"),
                    refused: found.conflict.target.clone(),
                    writer: writer.clone(),
                    began: time,
                    ended: None,
                });
                has_changed = true;
            }
        }
        has_changed
    }

    /// The objects that show a 409 now. They are kept for as long as they do.
    pub fn ongoing(&mut self, now: Time) -> Vec<ObjectRef> {
        let bad = self.0.iter().filter(|(_, episodes)| episodes.iter().any(|episode| episode.ended.is_none()));
        let mut objects: Vec<ObjectRef> = bad.map(|(object, _)| object.clone()).collect();
        objects.sort_unstable();
        for object in &objects {
            self.0.keep(object, now);
        }
        objects
    }
}
