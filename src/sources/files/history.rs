//! Audit logs, controller logs and lists of Events: read in any order, then played by time, each entry once.

use std::{
    io::{self, BufRead},
    sync::Arc,
};

use anyhow::{Context, Result};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Remarks, Step, origin,
    sorter::{Sorted, Sorter},
};
use crate::{
    model::{Action, ApiRequest, LogOrigin, Name, ObjectEvent, Observation, RawObject, SkipReason, Source, Time},
    sources::decode::{
        Recent, audit,
        kind::Kind,
        log::{self, Calendar, Echoes, Markers, Mention},
        object::{self, Head},
        records::{ReadError, Record, Records},
        watch::{self, Content},
    },
};

const NO_ROOM: &str = "cannot sort the input in a temporary file; set TMPDIR to a folder with more room";

/// More logs than this are still read, but their silence does not count as zero.
const LOGS: usize = 50_000;

/// Lines of one log that are told apart by their order, because they say the same at the same time.
const SIMULTANEOUS_LINES: usize = 10_000;

#[derive(Serialize, Deserialize)]
enum Item {
    Request(u64, ApiRequest),
    Log(u64, Mention),
    Event(u64, Name, Vec<u8>),
    /// The first or last line of a file.
    Clock,
}

/// What is said once, when the earliest file begins.
pub enum Opening {
    Source(Source),
    Log(LogOrigin),
}

impl Opening {
    pub fn at(self, time: Time) -> Observation {
        match self {
            Self::Source(source) => Observation::SourceState { time, source, up: true },
            Self::Log(origin) => Observation::LogStream { time, origin, open: true },
        }
    }
}

pub struct History {
    markers: Arc<Markers>,
    sorter: Sorter,
    has_audit: bool,
    /// Whether a profile knows each.
    logs: HashMap<LogOrigin, bool>,
}

pub struct File {
    pub name: Name,
    pub kind: Kind,
    pub origin: LogOrigin,
    pub calendar: Calendar,
    /// Its silence is a controller's. A folder has other files whose lines begin with a date.
    pub is_surely_a_log: bool,
}

impl History {
    pub fn new(markers: Arc<Markers>) -> Self {
        Self { markers, sorter: Sorter::default(), has_audit: false, logs: HashMap::default() }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_audit && self.logs.is_empty()
    }

    pub fn read(&mut self, file: File, records: Records<impl BufRead>, remarks: &mut Remarks) -> Result<()> {
        let mut reading = Reading { history: self, file, log: None, span: None, said: Default::default() };
        reading.read(records, remarks).context(NO_ROOM)
    }

    pub fn sorted(self) -> Result<Playback> {
        let sources = [(Source::Audit, self.has_audit), (Source::Logs, !self.logs.is_empty())];
        let sources = sources.into_iter().filter(|(_, given)| *given).map(|(source, _)| Opening::Source(source));
        let mut logs = Vec::from_iter(self.logs);
        logs.sort();
        let opening = sources
            .chain(logs.into_iter().filter(|(_, known)| *known).map(|(origin, _)| Opening::Log(origin)))
            .collect();
        let items = self.sorter.sorted().context(NO_ROOM)?;
        Ok(Playback { items, opening, seen: Recent::default(), echoes: Echoes::default() })
    }
}

/// One file being read. An API server's own log may hold its audit log too, so each record is taken for what it is.
struct Reading<'a> {
    history: &'a mut History,
    file: File,
    log: Option<log::Decoder>,
    span: Option<(Time, Time)>,
    /// How often each thing was said at the latest time.
    said: (Time, HashMap<u64, u64>),
}

impl Reading<'_> {
    fn read(&mut self, mut records: Records<impl BufRead>, remarks: &mut Remarks) -> io::Result<()> {
        let source = match self.file.kind {
            Kind::Audit => Source::Audit,
            Kind::Log => Source::Logs,
            _ => Source::Events,
        };
        while let Some(record) = records.next() {
            let damage = match record {
                Ok(record) => match self.take(record)? {
                    Some(unread) if !records.unglue(&unread) => {
                        ReadError::Record { line: unread.line, reason: SkipReason::Malformed }
                    }
                    _ => continue,
                },
                Err(damage) => damage,
            };
            remarks.damage(source, &self.file.name, damage);
        }
        self.end_log()?;
        self.span
            .iter()
            .flat_map(|(first, last)| [first, last])
            .try_for_each(|time| self.history.sorter.push(*time, &Item::Clock))
    }

    /// Hands back a record that it cannot read.
    fn take(&mut self, record: Record) -> io::Result<Option<Record>> {
        let may_be_audit = self.file.kind == Kind::Audit || record.text.contains("\"auditID\"");
        if may_be_audit && let Some(entry) = audit::decode(record.json()) {
            self.history.has_audit = true;
            self.cover(entry.time);
            if let Some(write) = entry.request {
                self.history.sorter.push(entry.time, &Item::Request(entry.id, write))?;
            }
        } else if self.file.kind == Kind::Audit {
            return Ok(
                Some(record).filter(|record| record.text.contains("\"auditID\"") || log::recognize(record).is_none())
            );
        } else if self.file.kind == Kind::Dump && record.list.is_some() {
            self.take_event(record)?;
        } else if let Some(pod) = container_banner(&record.text) {
            self.end_log()?;
            (self.file.origin, self.file.is_surely_a_log) = (pod, true);
        } else {
            self.take_log_line(record)?;
        }
        Ok(None)
    }

    fn take_event(&mut self, record: Record) -> io::Result<()> {
        if let Ok(line) = watch::decode(&record.text.into(), record.list.as_ref())
            && let Content::Object { resource, object, .. } = line.content
            && resource.is_events()
            && let Some(time) = object::newest_mentioned_time(&object)
        {
            let id = Head::of(&object).and_then(|head| head.version_id()).unwrap_or_else(|| fastrand::u64(..));
            self.history.sorter.push(time, &Item::Event(id, (*resource).into(), object.0.into()))?;
        }
        Ok(())
    }

    fn take_log_line(&mut self, record: Record) -> io::Result<()> {
        let log = self.log.get_or_insert_with(|| {
            log::Decoder::new(self.file.origin.clone(), self.file.calendar, self.history.markers.clone())
        });
        log.push(record.stamp, record.text).map_or(Ok(()), |mention| self.add_mention(mention))
    }

    fn end_log(&mut self) -> io::Result<()> {
        let Some(mut log) = self.log.take() else { return Ok(()) };
        log.flush().map_or(Ok(()), |mention| self.add_mention(mention))?;
        if self.file.is_surely_a_log {
            log.span().into_iter().flat_map(|(first, last)| [first, last]).for_each(|time| self.cover(time));
            if self.history.logs.len() < LOGS {
                *self.history.logs.entry(self.file.origin.clone()).or_default() |= log.is_recognized();
            }
        }
        Ok(())
    }

    /// A log with whole seconds repeats lines in earnest, so a line is a copy only if its count matches too.
    fn add_mention(&mut self, mention: Mention) -> io::Result<()> {
        self.file.is_surely_a_log = true;
        let (time, id) = (mention.record.time, mention.id());
        if self.said.0 != time || self.said.1.len() >= SIMULTANEOUS_LINES {
            self.said = (time, HashMap::default());
        }
        let count = self.said.1.entry(id).or_default();
        *count += 1;
        self.history.sorter.push(time, &Item::Log(id.wrapping_add(*count), mention))
    }

    fn cover(&mut self, time: Time) {
        self.span = Some(self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
    }
}

/// `kubectl cluster-info dump` puts this above each container's log.
fn container_banner(line: &str) -> Option<LogOrigin> {
    let (_, pod) = line.strip_prefix("==== START logs for container ")?.split_once(" of pod ")?;
    let (namespace, pod) = pod.trim_end_matches([' ', '=']).split_once('/')?;
    Some(origin::of_pod(namespace, pod))
}

pub struct Playback {
    items: Sorted,
    opening: Vec<Opening>,
    seen: Recent,
    echoes: Echoes,
}

impl Playback {
    pub fn take_opening(&mut self) -> Vec<Opening> {
        std::mem::take(&mut self.opening)
    }

    pub fn next_time(&self) -> Option<Time> {
        self.items.next_time()
    }

    pub fn next(&mut self) -> Result<Step> {
        let (time, item) = self.items.next().context(NO_ROOM)?;
        let observation = match item {
            Item::Clock => return Ok(Step::Tick(time)),
            Item::Request(id, _) | Item::Log(id, _) | Item::Event(id, ..) if !self.seen.is_new(id) => None,
            Item::Request(_, request) => Some(Observation::Request(Box::new(request))),
            Item::Log(_, mention) => self.echoes.news(mention).map(|record| Observation::Log(Box::new(record))),
            Item::Event(_, resource, json) => Some(Observation::Object(ObjectEvent {
                time,
                resource: (*resource).into(),
                action: Action::Added,
                object: RawObject(json.into()),
                line: None,
            })),
        };
        Ok(observation.map_or(Step::Repeat, |observation| Step::Observe(time, observation)))
    }
}
