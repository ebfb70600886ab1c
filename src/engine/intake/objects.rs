//! An object is seen for the first time, or has changed.

use std::sync::Arc;

use super::Sighting;
use crate::{
    engine::{
        Engine, attribution,
        facts::{self, Metadata, Stage},
        fingerprint::{Diff, Document, Edit, Node},
        history::{Bump, History, MEMORY_SECONDS, Scene, is_condition_field},
        identity::Writer,
        join::{Effect, Stored},
        objects::{Life, MAX_OBJECTS, Tracked},
    },
    model::{Action, Change, ObjectEvent, SkipReason, Skipped, Source, Time},
};

/// A controller answers a new spec, or a change in a pod, within this time and with this many writes.
const PROMPT_SECONDS: f64 = 3.0;
pub(super) const PROMPT_CREDIT: u8 = 3;

/// Past this many histories, an object gets one only at its third change. Most never come that far.
const EAGER_HISTORIES: usize = 2_000;

impl Engine {
    pub(in crate::engine) fn observe_object(&mut self, event: &ObjectEvent) {
        let source = if event.resource.is_events() { Source::Events } else { Source::Watch };
        self.coverage.count(source);
        if let Err(reason) = self.read_object(event) {
            let place =
                event.line.as_ref().map_or_else(|| event.resource.to_string(), |(file, line)| format!("{file}:{line}"));
            self.coverage.skip(Skipped { source, reason, count: 1, place }, self.now);
        }
    }

    fn read_object(&mut self, event: &ObjectEvent) -> Result<(), SkipReason> {
        let document = Document::scan(&event.object.0, &self.coder)?;
        let root = document.root().ok_or(SkipReason::Malformed)?;
        let metadata = Metadata::of(root).ok_or(SkipReason::Malformed)?;
        if !self.objects.knows(&event.resource) {
            self.objects.admit(&event.resource, &document.kind)?;
        }
        let seen = Sighting {
            object: self.objects.reference(&event.resource, metadata.namespace, metadata.name),
            time: event.time,
            document: &document,
            root,
            uid: self.coder.text(metadata.uid),
            version: metadata.version.parse().unwrap_or(0),
            witnessed: event.action != Action::Listed,
            metadata,
        };
        let known = self.objects.get(&seen.object).map(|known| (known.uid == seen.uid, known.version));
        // Files overlap, and a watch can replay.
        let is_old = |version: u64| seen.witnessed && seen.version != 0 && seen.version <= version;
        match (event.action, known) {
            (Action::Deleted, Some((true, version))) if seen.version == 0 || seen.version >= version => {
                self.delete(&seen)
            }
            (Action::Deleted, _) => {}
            (_, Some((_, version))) if is_old(version) => return Ok(()),
            (Action::Modified, Some((true, _))) => self.update(&seen),
            (_, Some((true, _))) => self.update(&Sighting { witnessed: false, ..seen.clone() }),
            (action, known) => {
                if known.is_some() {
                    self.vanish(&seen.object, seen.time, true);
                }
                if self.objects.len() >= MAX_OBJECTS {
                    return Err(SkipReason::Overload);
                }
                self.add(&seen, known.is_some() || self.is_new(&seen, action));
            }
        }
        if let Some(follower) = self.follower.as_mut().filter(|follower| follower.object == seen.object) {
            follower.keep(&event.object);
        }
        Ok(())
    }

    fn is_new(&self, seen: &Sighting<'_>, action: Action) -> bool {
        if action != Action::Modified && self.coverage.was_synced(&seen.object.resource) {
            return true;
        }
        let since = self.coverage.recording_since.or(self.since).unwrap_or(seen.time);
        let came_later = seen.time.seconds_since(since) > 0.05;
        // A creation time is cut to whole seconds.
        let is_young = |created: Time| created >= since || (came_later && created.plus_seconds(1.0) > since);
        action == Action::Added && Time::parse(seen.metadata.created).map_or(came_later, is_young)
    }

    fn add(&mut self, seen: &Sighting<'_>, is_new: bool) {
        let Sighting { object, time, root, metadata, .. } = seen;
        let born = if is_new { *time } else { Time::parse(metadata.created).unwrap_or_default().min(*time) };
        let life = Life {
            born,
            changed: *time,
            stage: facts::stage(*root),
            deleting: !metadata.deadline.is_empty(),
            ..Life::default()
        };
        let tracked = Tracked {
            uid: seen.uid,
            version: seen.version,
            fingerprint: self.shapes.fingerprint(*root),
            stamps: attribution::stamps(seen.document, &self.coder),
            owner: metadata.owner.map(|owner| self.objects.owner(owner, None)),
            pod: seen.is_pod().then(|| self.workloads.add_pod(&object.namespace, *root, metadata)),
            life,
            listing: 0,
        };
        self.objects.put(object, tracked);
        if is_new {
            let creator = self.writer_named(attribution::creator(seen.document), seen);
            self.count_bump(object, &creator, Change::Created, *time, None);
            if object.resource.is_events() {
                return self.read_event(seen, None);
            }
            if seen.witnessed {
                self.note_birth(seen, &creator);
            }
        }
        if !object.resource.is_events() {
            self.read_facts(seen, None, life.stage < Stage::Ended);
        }
    }

    fn update(&mut self, seen: &Sighting<'_>) {
        let Sighting { object, time, root, metadata, .. } = seen;
        let (fingerprint, stamps) = (self.shapes.fingerprint(*root), attribution::stamps(seen.document, &self.coder));
        let known_owner = self.objects.get(object).and_then(|tracked| tracked.owner.clone());
        let owner = metadata.owner.map(|owner| self.objects.owner(owner, known_owner.as_ref()));
        let Some(tracked) = self.objects.relist(object) else { return };
        let old = std::mem::replace(&mut tracked.fingerprint, fingerprint);
        let old_stamps = std::mem::replace(&mut tracked.stamps, stamps.clone());
        let (old_version, before) = (std::mem::replace(&mut tracked.version, seen.version), tracked.life);
        tracked.owner = owner;
        if let Some(pod) = &mut tracked.pod {
            self.workloads.update_pod(&object.namespace, pod, *root, metadata);
        }
        // Another version of a CRD shows the same stored object in another shape.
        if seen.version != 0 && seen.version == old_version {
            return;
        }
        let old = old.unpack();
        let Some(old) = Node::first(&old) else { return };
        let diff = Diff::between(old, *root, &self.coder);
        if seen.version == 0 && diff.change == Change::None {
            return;
        }
        let manager =
            seen.witnessed.then(|| attribution::writer(seen.document, (&old_stamps, &stamps), &diff, &self.coder));
        let writer = self.writer_named(manager.flatten(), seen);
        self.count_bump(object, &writer, diff.change, *time, Some(*root));
        let life = next_life(before, seen, &diff);
        if let Some(tracked) = self.objects.get_mut(object) {
            tracked.life = life;
        }
        if object.resource.is_events() {
            return self.read_event(seen, Some((old, before.changed)));
        }

        let effect = if life.deleting && !before.deleting {
            self.note_death(seen, before);
            Effect::Deletion(before.family)
        } else if seen.witnessed {
            self.note_change(seen, &diff, &writer, (before, life))
        } else {
            Effect::Change(0, Arc::default())
        };
        if seen.witnessed && self.coverage.has(Source::Audit) {
            self.join.store(object, Stored::new(*time, old_version, writer.clone(), effect));
        }
        self.settle(seen);
        let touches_conditions = diff.edits.iter().any(|edit| edit.starts_with(&["status", "conditions"]));
        self.read_facts(seen, Some(&writer).filter(|_| seen.witnessed), touches_conditions);
    }

    fn note_change(
        &mut self,
        seen: &Sighting<'_>,
        diff: &Diff<'_>,
        writer: &Arc<Writer>,
        (before, life): (Life, Life),
    ) -> Effect {
        let Sighting { object, time, root, .. } = seen;
        for edit in diff
            .edits
            .iter()
            .filter(|edit| edit.from.is_some() && edit.to.is_some() && is_condition_field(edit, "status"))
        {
            let condition = edit.parent.map_or("", |item| item.text_at(&["type"]));
            self.tally.transition(&writer.party.controller, &object.resource, condition.into(), *time);
        }
        let ancestors = self.objects.ancestors_of(object);
        let is_news = seen.is_pod()
            && diff.change == Change::Content
            && diff.edits.iter().any(|edit| edit.starts_with(&["status"]));
        self.tell_ancestors(&ancestors, Some(&writer.party), *time, is_news);

        let has_earned_one =
            self.histories.len() < EAGER_HISTORIES || life.recent_changes >= 3 || self.histories.get(object).is_some();
        let Some(history) = has_earned_one.then(|| self.histories.touch(object, *time, History::default)).flatten()
        else {
            return Effect::Change(0, Arc::default());
        };
        let owner = ancestors.first().and_then(|owner| self.objects.get(owner));
        let bump = Bump {
            writer,
            change: diff.change,
            resource: &object.resource,
            follows_owner: owner.is_some_and(|owner| time.seconds_since(owner.life.spec_changed) <= PROMPT_SECONDS),
            status_is_due: is_prompted(before, *time),
            is_replayed: self.coverage.is_catching_up(&object.resource, *time),
        };
        let scene = Scene {
            root: *root,
            edits: &diff.edits,
            time: *time,
            is_secret: &*object.resource == "secrets",
            coder: &self.coder,
        };
        history.record(&scene, &bump, &self.known_writers, self.thresholds.hot_writes_per_second);
        self.pending.queue(object, history);
        let is_audited = self.coverage.has(Source::Audit);
        Effect::Change(
            history.writes,
            if is_audited { history.touched().map(|track| track.id).collect() } else { Arc::default() },
        )
    }
}

fn is_prompted(life: Life, time: Time) -> bool {
    life.prompt_credit > 0 && time.seconds_since(life.prompted) <= PROMPT_SECONDS
}

fn next_life(before: Life, seen: &Sighting<'_>, diff: &Diff<'_>) -> Life {
    let is_spec = |edit: &Edit<'_>| !edit.starts_with(&["metadata"]) && !edit.starts_with(&["status"]);
    let deleting = !seen.metadata.deadline.is_empty();
    let is_recent = seen.time.seconds_since(before.changed) <= MEMORY_SECONDS;
    let life = Life {
        changed: seen.time,
        recent_changes: if is_recent { before.recent_changes.saturating_add(1) } else { 1 },
        prompt_credit: before.prompt_credit.saturating_sub(1),
        stage: if deleting { before.stage } else { facts::stage(seen.root) },
        deleting,
        ..before
    };
    match diff.edits.iter().any(is_spec) {
        true => Life { spec_changed: seen.time, prompted: seen.time, prompt_credit: PROMPT_CREDIT, ..life },
        false => life,
    }
}
