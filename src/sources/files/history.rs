//! Audit logs, controller logs and lists of Events: read in any order, then played by time, each entry once.

use std::{
    io::{self, BufRead},
    sync::Arc,
};

use anyhow::{Context, Result};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    Remarks, Step,
    logs::LogFile,
    origin::NodeNames,
    sorter::{Sorted, Sorter},
};
use crate::{
    model::{Action, ApiRequest, LogOrigin, Name, ObjectEvent, Observation, RawObject, SkipReason, Source, Time},
    sources::decode::{
        Recent, audit,
        kind::Kind,
        log::{self, Echoes, Markers, Mention},
        object::{self, Head},
        records::{ReadError, Record, Records},
        watch::{self, Content},
    },
};

const NO_ROOM: &str = "cannot sort the input in a temporary file; set TMPDIR to a folder with more room";

/// More logs than this are still read, but their silence does not count as zero.
const LOGS: usize = 50_000;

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
    Log(LogOrigin, LogSummary),
}

impl Opening {
    pub fn at(self, time: Time) -> Observation {
        match self {
            Self::Source(source) => Observation::SourceState { time, source, up: true },
            Self::Log(origin, log) if log.is_recognized => Observation::LogStream { time, origin, open: true },
            Self::Log(origin, log) => Observation::UnrecognizedLog { time, origin, error_lines: log.unread_errors },
        }
    }
}

/// What all the files of one log have shown.
#[derive(Default)]
pub struct LogSummary {
    is_recognized: bool,
    unread_errors: u64,
}

pub struct History {
    pub markers: Arc<Markers>,
    sorter: Sorter,
    has_audit: bool,
    logs: HashMap<LogOrigin, LogSummary>,
    nodes: NodeNames,
}

impl History {
    pub fn new(markers: Arc<Markers>) -> Self {
        Self {
            markers,
            sorter: Sorter::default(),
            has_audit: false,
            logs: HashMap::default(),
            nodes: NodeNames::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        !self.has_audit && self.logs.is_empty()
    }

    /// An API server's own log may hold its audit log too, so each record is taken for what it is.
    pub fn read(
        &mut self,
        name: &Name,
        kind: Kind,
        log: LogFile,
        records: Records<impl BufRead>,
        remarks: &mut Remarks,
    ) -> Result<()> {
        let mut reading = Reading { history: self, name, kind, log, audit_span: None };
        reading.read(records, remarks).context(NO_ROOM)
    }

    pub fn add_mention(&mut self, id: u64, mention: Mention) -> io::Result<()> {
        self.sorter.push(mention.record.time, &Item::Log(id, mention))
    }

    pub fn add_log(&mut self, origin: LogOrigin, is_recognized: bool, unread_errors: u64) {
        if self.logs.len() < LOGS {
            let summary = self.logs.entry(origin).or_default();
            summary.is_recognized |= is_recognized;
            summary.unread_errors += unread_errors;
        }
    }

    /// The times of a file's first and last lines.
    pub fn add_span(&mut self, span: Option<(Time, Time)>) -> io::Result<()> {
        let Some((first, last)) = span else { return Ok(()) };
        self.sorter.push(first, &Item::Clock)?;
        self.sorter.push(last, &Item::Clock)
    }

    pub fn sorted(self) -> Result<Playback> {
        let sources = [(Source::Audit, self.has_audit), (Source::Logs, !self.logs.is_empty())];
        let sources = sources.into_iter().filter(|(_, given)| *given).map(|(source, _)| Opening::Source(source));
        let mut logs = Vec::from_iter(self.logs);
        logs.iter_mut().for_each(|(origin, _)| self.nodes.remove_from(origin));
        logs.sort_by(|(one, _), (other, _)| one.cmp(other));
        let opening = sources.chain(logs.into_iter().map(|(origin, log)| Opening::Log(origin, log))).collect();
        let items = self.sorter.sorted().context(NO_ROOM)?;
        Ok(Playback { items, opening, nodes: self.nodes, seen: Recent::default(), echoes: Echoes::default() })
    }
}

/// One file being read.
struct Reading<'a> {
    history: &'a mut History,
    name: &'a Name,
    kind: Kind,
    log: LogFile,
    audit_span: Option<(Time, Time)>,
}

impl Reading<'_> {
    fn read(&mut self, mut records: Records<impl BufRead>, remarks: &mut Remarks) -> io::Result<()> {
        let source = match self.kind {
            Kind::Audit => Source::Audit,
            Kind::Log => Source::Logs,
            _ => Source::Events,
        };
        while let Some(record) = records.next() {
            let error = match record {
                Ok(record) => match self.take(record)? {
                    Some(unread) if !records.unglue(&unread) => {
                        ReadError::Record { line: unread.line, reason: SkipReason::Malformed }
                    }
                    _ => continue,
                },
                Err(error) => error,
            };
            remarks.damage(source, self.name, error);
        }
        self.log.finish(self.history)?;
        self.history.add_span(self.audit_span)
    }

    /// Hands back a record that it cannot read.
    fn take(&mut self, record: Record) -> io::Result<Option<Record>> {
        let may_be_audit = self.kind == Kind::Audit || audit::may_be_entry(&record.text);
        if may_be_audit && let Some(entry) = audit::decode_record(&record) {
            self.take_audit_entry(entry)?;
        } else if self.kind == Kind::Audit {
            let is_damaged = audit::may_be_entry(&record.text) || log::recognize(&record).is_none();
            return Ok(is_damaged.then_some(record));
        } else if self.kind == Kind::Dump && record.list.is_some() {
            self.take_object(record)?;
        } else {
            self.log.push(record, self.history)?;
        }
        Ok(None)
    }

    fn take_audit_entry(&mut self, entry: audit::Entry) -> io::Result<()> {
        self.history.has_audit = true;
        let (first, last) = self.audit_span.unwrap_or((entry.time, entry.time));
        self.audit_span = Some((first.min(entry.time), last.max(entry.time)));
        match entry.request {
            Some(request) => self.history.sorter.push(entry.time, &Item::Request(entry.id, request)),
            None => Ok(()),
        }
    }

    fn take_object(&mut self, record: Record) -> io::Result<()> {
        let Ok(line) = watch::decode(&record.text.into(), record.list.as_ref()) else { return Ok(()) };
        let Content::Object { resource, object, .. } = line.content else { return Ok(()) };
        let Some(head) = Head::of(&object) else { return Ok(()) };
        if &*resource == "nodes" {
            self.history.nodes.add(head.name());
        } else if resource.is_events()
            && let Some(time) = object::newest_mentioned_time(&object)
        {
            let id = head.version_id().unwrap_or_else(|| fastrand::u64(..));
            self.history.sorter.push(time, &Item::Event(id, (*resource).into(), object.0.into()))?;
        }
        Ok(())
    }
}

pub struct Playback {
    items: Sorted,
    opening: Vec<Opening>,
    nodes: NodeNames,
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
            Item::Log(_, mention) => self.echoes.news(mention).map(|mut record| {
                self.nodes.remove_from(&mut record.origin);
                Observation::Log(Box::new(record))
            }),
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
