//! Built-in recordings, played side by side and for ever, as if they were happening now.
//!
//! Each file in `recordings/` is a case from `tests/corpus`: its watch events, audit entries and log lines in one
//! stream, cut where it can be joined to itself, and without Events of type Normal.

mod recording;
mod shift;

use std::{collections::BTreeMap, ops::Range};

use anyhow::{Context, Result};
use recording::Recording;
use shift::Shift;

use crate::model::{Observation, Source, Time, WatchEvent, WatchState};

struct Story {
    gzipped: &'static [u8],
    /// The program whose log is among the lines.
    log: Option<&'static str>,
    /// The seconds of the recording that repeat. Both ends fall between two rounds of its loop.
    repeat: Range<u32>,
    /// How long ago it began when the demo starts.
    age_seconds: u32,
}

macro_rules! story {
    ($name:literal, $log:expr, $repeat:expr, $age:expr) => {
        Story {
            gzipped: include_bytes!(concat!("recordings/", $name, ".gz")),
            log: $log,
            repeat: $repeat,
            age_seconds: $age,
        }
    };
}

const STORIES: [Story; 9] = [
    story!("backoff-loop", None, 1811..2811, 2400),
    story!("degraded-by-conflict", None, 62..1748, 1740),
    story!("evicted-leader", None, 30..60, 420),
    story!("shared-status", Some("cluster-capi-operator"), 2..90, 90),
    story!("stale-retry", None, 5..241, 240),
    story!("gitops-autoscaler", None, 58..88, 180),
    story!("get-storm", None, 2..22, 300),
    // Healthy, and busier than most of the faults.
    story!("heartbeats", None, 30..90, 180),
    story!("absorbed-conflicts", None, 20..550, 540),
];

pub struct Demo {
    /// What a live source would say before its first write. The last comes first.
    opening: Vec<Observation>,
    playing: Vec<Playing>,
    start: Time,
}

impl Demo {
    pub fn new(now: Time) -> Result<Self> {
        let playing = STORIES.iter().map(|story| Playing::new(story, now)).collect::<Result<Vec<_>>>();
        let playing = playing.context("a built-in recording is damaged; build kube-hotloop again")?;
        let start = playing.iter().filter_map(Playing::next_time).min().unwrap_or(now);
        let mut opening = opening(&playing, start);
        opening.reverse();
        Ok(Self { opening, playing, start })
    }

    /// The time of the first observation, some while before the `now` that was given.
    pub fn start(&self) -> Time {
        self.start
    }

    /// The next observation, unless it is later than `time`.
    pub fn next_until(&mut self, time: Time) -> Option<Observation> {
        self.opening.pop().or_else(|| {
            let due = self.playing.iter_mut().filter(|story| story.next_time().is_some_and(|next| next <= time));
            due.min_by_key(|story| story.next_time())?.next()
        })
    }
}

fn opening(playing: &[Playing], time: Time) -> Vec<Observation> {
    let recordings = || playing.iter().map(|story| &story.recording);
    // Events were watched too, and none was a Warning.
    let events = ("events".into(), "Event".into());
    let kinds: BTreeMap<_, _> = recordings().flat_map(|recording| recording.kinds.clone()).chain([events]).collect();
    let lists = kinds.into_iter().flat_map(|(resource, kind)| {
        [WatchState::Listing { kind }, WatchState::Synced]
            .map(|state| Observation::Watch(WatchEvent { time, resource: resource.clone(), state }))
    });
    let sources = [Source::Audit, Source::Logs].map(|source| Observation::SourceState { time, source, up: true });
    let logs = recordings().filter_map(|recording| recording.log.clone());
    lists.chain(sources).chain(logs.map(|origin| Observation::LogStream { time, origin, open: true })).collect()
}

struct Playing {
    recording: Recording,
    shift: Shift,
    /// Of the observation that comes next, and of the one that follows the last.
    index: usize,
    repeat_from: usize,
}

impl Playing {
    fn new(story: &Story, now: Time) -> Result<Self> {
        let recording = Recording::read(story.gzipped, story.log)?;
        let repeats_at = recording.start.plus_seconds(story.repeat.start.into());
        let repeat_from = recording.observations.partition_point(|(time, _)| *time < repeats_at);
        let begins = now.plus_seconds(-f64::from(story.age_seconds));
        let carried = recording.versions_across(repeat_from)?;
        let shift = Shift::new(recording.start, begins, story.repeat.end - story.repeat.start, carried);
        Ok(Self { recording, shift, index: 0, repeat_from })
    }

    fn next_time(&self) -> Option<Time> {
        self.recording.observations.get(self.index).map(|(time, _)| self.shift.time(*time))
    }

    fn next(&mut self) -> Option<Observation> {
        let observation = self.shift.apply(self.recording.observations.get(self.index)?.1.clone());
        self.index += 1;
        if self.index == self.recording.observations.len() {
            self.index = self.repeat_from;
            self.shift.next_round();
        }
        Some(observation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_goes_on_through_the_repeats_without_a_step_back_or_a_pause() {
        let now = Time::parse("2031-12-31T23:58:00Z").unwrap();
        let mut demo = Demo::new(now).unwrap();
        let times: Vec<_> = std::iter::from_fn(|| demo.next_until(now.plus_seconds(300.0))?.time()).collect();
        assert!(times.is_sorted() && times[0] == demo.start());
        let live = &times[times.partition_point(|time| *time < now)..];
        assert!(live.windows(2).all(|pair| pair[1].seconds_since(pair[0]) < 2.0));
        assert!(live.last().unwrap().seconds_since(now) > 298.0);
    }
}
