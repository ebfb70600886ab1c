//! The recent writes of an object that keeps changing, field by field.

mod evidence;
mod reading;
mod text;
mod track;

use std::sync::Arc;

pub use evidence::Letters;
pub use reading::{Goal, Nature, Scene, Shown, is_condition_field, is_confidential, names_an_activity};
pub use track::{AUDIT_DELAY_SECONDS, TURNS, Track, Turn, times};

use self::{reading::Reading, track::Signer};
use super::{
    fingerprint::{Edit, EditKind},
    identity::Writer,
    known_writers::{Excuse, KnownWriters},
};
use crate::model::{Change, FieldPath, Time};

/// Fields followed at once. Those that changed once give way to those that keep changing.
const MAX_TRACKS: usize = 24;

/// Edits further apart than this are separate affairs. It covers an hourly resync, with jitter.
pub const MEMORY_SECONDS: f64 = 2.0 * 3600.0;

/// The time constant of an object's write rate.
const RATE_SECONDS: f64 = 30.0;

/// One stored write to an object that we had.
pub struct Bump<'b> {
    pub writer: &'b Arc<Writer>,
    pub change: Change,
    pub resource: &'b str,
    /// Its owner's spec has just changed.
    pub follows_owner: bool,
    /// Its own spec, or one of its pods, has just changed.
    pub status_is_due: bool,
    /// The watch is catching up, so the time says nothing of its pace.
    pub is_replayed: bool,
}

#[derive(Default)]
pub struct History {
    pub tracks: Vec<Track>,
    pub writes: u32,
    pub last_write: Time,
    pub examined: Time,
    pub awaits_examination: bool,
    pub had_symptoms: bool,
    decayed_writes: f64,
}

impl History {
    pub fn record(&mut self, scene: &Scene<'_, '_>, bump: &Bump<'_>, known: &KnownWriters, hot_rate: f64) {
        self.decayed_writes = self.per_second(scene.time) * RATE_SECONDS + 1.0;
        self.last_write = scene.time;
        self.writes = self.writes.wrapping_add(1);
        self.tracks.retain(|track| scene.time.seconds_since(track.last_time()) <= MEMORY_SECONDS);

        // kubectl's copy of the object moves with the real fields, and would only hide them.
        let is_copy = |edit: &Edit<'_>| scene.edits.len() > 1 && is_confidential(edit, false);
        let edits = scene.edits.iter().filter(|edit| !is_copy(edit)).map(Some);
        let write = self.writes;
        for edit in edits.chain((bump.change == Change::None).then_some(None)) {
            let Some(track) = self.track_for(edit, scene) else { continue };
            let excuse = match track.turns.iter().rev().find(|turn| Arc::ptr_eq(&turn.writer, bump.writer)) {
                Some(earlier) => earlier.excuse,
                None => known.excuse(&bump.writer.party.controller, bump.resource, &track.path),
            };
            let prompted = bump.follows_owner || (bump.status_is_due && (track.is_status() || track.is_metadata()));
            let turn = Turn {
                time: scene.time,
                write,
                writer: bump.writer.clone(),
                from: edit.and_then(|edit| edit.from),
                to: edit.and_then(|edit| edit.to),
                reading: edit.map_or(Reading::NOTHING, |edit| scene.read(edit, &mut track.views)),
                change: bump.change,
                prompted,
                excuse,
            };
            let is_news = excuse == Excuse::Reports && bump.change == Change::Content;
            if !prompted && !is_news && !bump.is_replayed {
                track.pace.note(scene.time, hot_rate);
            }
            track.turns.push(turn);
        }
    }

    fn track_for(&mut self, edit: Option<&Edit<'_>>, scene: &Scene<'_, '_>) -> Option<&mut Track> {
        let id = edit.map_or(0, |edit| edit.path_id(scene.coder) ^ u64::from(edit.kind == EditKind::Order));
        if let Some(index) = self.tracks.iter().position(|track| track.id == id) {
            return self.tracks.get_mut(index);
        }
        if self.tracks.len() >= MAX_TRACKS {
            let idle = self
                .tracks
                .iter()
                .enumerate()
                .filter(|(_, track)| track.turns.last().is_none_or(|turn| turn.write != self.writes));
            let keeps_changing =
                |track: &Track| track.turns.len() > 2 && scene.time.seconds_since(track.last_time()) < 1800.0;
            let (index, _) = idle.min_by_key(|(_, track)| (keeps_changing(track), track.last_time()))?;
            self.tracks.remove(index);
        }
        let condition = edit.filter(|edit| is_condition_field(edit, "status")).and_then(|edit| edit.parent);
        let path = edit.map_or_else(FieldPath::default, Edit::path);
        self.tracks.reserve_exact(1);
        self.tracks.push(Track::new(id, path, condition.map(|item| item.text_at(&["type"]).into())));
        self.tracks.last_mut()
    }

    /// The tracks that the latest write touched.
    pub fn touched(&self) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(|track| track.turns.last().is_some_and(|turn| turn.write == self.writes))
    }

    /// Whether `write` changed more than times and order.
    pub fn brought_news(&self, write: u32) -> bool {
        let is_news = |turn: &Turn| {
            !matches!(turn.reading.nature, Nature::Nothing | Nature::Time | Nature::IdleTransition | Nature::Order)
        };
        self.tracks.iter().flat_map(|track| track.turns.iter()).any(|turn| turn.write == write && is_news(turn))
    }

    /// Whether `write` also changed a field that `is_meant` picks.
    pub fn changed_elsewhere(&self, write: u32, is_meant: impl Fn(&Track) -> bool) -> bool {
        self.tracks.iter().any(|track| is_meant(track) && track.turns.iter().any(|turn| turn.write == write))
    }

    /// Gives a write the name that the audit log has for it.
    pub fn sign(&mut self, write: u32, tracks: &[u64], writer: &Arc<Writer>, time: Time, was_hidden: bool) {
        for track in self.tracks.iter_mut().filter(|track| tracks.contains(&track.id)) {
            if let Some(turn) = track.turns.iter_mut().find(|turn| turn.write == write) {
                turn.writer = writer.clone();
            }
            if writer.is_unknown() {
                track.signers.retain(|signer| signer.time != time);
            } else {
                track.signers.retain(|signer| (&signer.party, signer.was_hidden) != (&writer.party, was_hidden));
                track.signers.push(Signer { party: writer.party.clone(), time, was_hidden });
            }
        }
    }

    pub fn per_second(&self, now: Time) -> f64 {
        self.decayed_writes * (-now.seconds_since(self.last_write).max(0.0) / RATE_SECONDS).exp() / RATE_SECONDS
    }

    /// Whether the latest write did no more than move a time, or came from a known timer.
    pub fn is_heartbeat(&self, now: Time, hot_rate: f64) -> bool {
        let rate = self.per_second(now);
        self.touched().filter_map(|track| track.turns.last()).all(|turn| match turn.excuse {
            Excuse::UpTo(_) | Excuse::Always => turn.is_excused(rate),
            _ => turn.reading.nature == Nature::Time && rate < hot_rate,
        })
    }

    /// Who wrote most of late.
    pub fn main_writer(&self) -> Option<&Writer> {
        let turns = &self.touched().max_by_key(|track| track.turns.len())?.turns;
        let share = |turn: &&Turn| turns.iter().filter(|other| other.writer.party == turn.writer.party).count();
        Some(
            &turns
                .iter()
                .max_by_key(|turn| (!turn.writer.is_unknown(), share(turn), turn.writer.party.clone()))?
                .writer,
        )
    }
}
