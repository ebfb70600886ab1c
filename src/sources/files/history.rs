//! Audit logs, controller logs and saved lists: read in any order, then played by time, each entry once.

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
    snapshots::{SavedObject, Snapshots},
    sorter::{Sorted, Sorter},
};
use crate::{
    model::{Action, ApiRequest, LogOrigin, Name, ObjectEvent, Observation, RawObject, SkipReason, Source, Time},
    sources::decode::{
        Recent, audit,
        kind::Kind,
        log::{self, Echoes, Markers, Mention},
        records::{ReadError, Record, Records},
    },
};

const NO_ROOM: &str = "cannot sort the input in a temporary file; set TMPDIR to a folder with more room";

/// More logs than this are still read, but their silence does not count as zero.
const LOGS: usize = 50_000;

#[derive(Serialize, Deserialize)]
enum Item {
    Request(u64, ApiRequest),
    Log(u64, Mention),
    /// With the name of its file.
    Object(Name, SavedObject),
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
    pub nodes: NodeNames,
    has_events: bool,
    /// When the latest list was saved.
    saved: Option<Time>,
    /// The file that is being read.
    file: Name,
}

impl History {
    pub fn new(markers: Arc<Markers>) -> Self {
        Self {
            markers,
            sorter: Sorter::default(),
            has_audit: false,
            logs: HashMap::default(),
            nodes: NodeNames::default(),
            has_events: false,
            saved: None,
            file: Name::default(),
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
        self.file = name.clone();
        let mut reading = Reading { history: self, kind, log, snapshots: Snapshots::default(), audit_span: None };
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

    pub fn add_object(&mut self, saved: Time, object: SavedObject) -> io::Result<()> {
        self.saved = self.saved.max(Some(saved));
        self.sorter.push(saved, &Item::Object(self.file.clone(), object))
    }

    /// An Event tells of all that happened from `first` to `last`.
    pub fn add_event(&mut self, first: Time, last: Time, event: SavedObject) -> io::Result<()> {
        self.has_events = true;
        self.sorter.push(first.min(last), &Item::Clock)?;
        self.sorter.push(last, &Item::Object(self.file.clone(), event))
    }

    /// The times of a file's first and last lines.
    pub fn add_span(&mut self, span: Option<(Time, Time)>) -> io::Result<()> {
        let Some((first, last)) = span else { return Ok(()) };
        self.sorter.push(first, &Item::Clock)?;
        self.sorter.push(last, &Item::Clock)
    }

    pub fn sorted(mut self) -> Result<Playback> {
        if let Some(saved) = self.saved.filter(|saved| *saved > Time::default()) {
            self.sorter.push(saved, &Item::Clock).context(NO_ROOM)?;
        }
        let sources =
            [(Source::Events, self.has_events), (Source::Audit, self.has_audit), (Source::Logs, !self.logs.is_empty())];
        let sources = sources.into_iter().filter(|(_, given)| *given).map(|(source, _)| Opening::Source(source));
        let mut logs = Vec::from_iter(self.logs);
        logs.iter_mut().for_each(|(origin, _)| self.nodes.remove_from(origin));
        logs.sort_by(|(one, _), (other, _)| one.cmp(other));
        let opening = sources.chain(logs.into_iter().map(|(origin, log)| Opening::Log(origin, log))).collect();
        let items = self.sorter.sorted().context(NO_ROOM)?;
        Ok(Playback {
            items,
            opening,
            nodes: self.nodes,
            seen: Recent::default(),
            objects: Recent::default(),
            echoes: Echoes::default(),
        })
    }
}

/// One file being read.
struct Reading<'a> {
    history: &'a mut History,
    kind: Kind,
    log: LogFile,
    snapshots: Snapshots,
    audit_span: Option<(Time, Time)>,
}

impl Reading<'_> {
    fn read(&mut self, mut records: Records<impl BufRead>, remarks: &mut Remarks) -> io::Result<()> {
        let source = match self.kind {
            Kind::Audit => Source::Audit,
            Kind::Log => Source::Logs,
            _ => Source::Watch,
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
            remarks.damage(source, &self.history.file, error);
        }
        self.log.finish(self.history)?;
        self.snapshots.finish(self.history)?;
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
        } else if self.kind == Kind::Snapshot && (record.list.is_some() || !self.log.is_inside_container()) {
            if !self.snapshots.push(&record, self.history)? {
                return self.take_other(record);
            }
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

    /// What stands among saved objects, and is none.
    fn take_other(&mut self, record: Record) -> io::Result<Option<Record>> {
        if record.list.is_some() || record.text.starts_with('{') {
            return Ok(Some(record));
        }
        self.log.push(record, self.history).map(|()| None)
    }
}

pub struct Playback {
    items: Sorted,
    opening: Vec<Opening>,
    nodes: NodeNames,
    seen: Recent,
    /// Those of which some version has been played.
    objects: Recent,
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
            Item::Request(id, _) | Item::Log(id, _) if !self.seen.is_new(id) => None,
            Item::Request(_, request) => Some(Observation::Request(Box::new(request))),
            Item::Log(_, mention) => self.echoes.news(mention).map(|mut record| {
                self.nodes.remove_from(&mut record.origin);
                Observation::Log(Box::new(record))
            }),
            Item::Object(file, object) => return Ok(self.play_object(time, file, object)),
        };
        Ok(observation.map_or(Step::Repeat, |observation| Step::Observe(time, observation)))
    }

    fn play_object(&mut self, time: Time, file: Name, saved: SavedObject) -> Step {
        let SavedObject { resource, action, object_id, version_id, line, json } = saved;
        let is_deletion = action == Action::Deleted;
        if version_id.is_some_and(|id| !self.seen.is_new((id, is_deletion))) {
            return Step::Repeat;
        }
        let is_first_version = !resource.is_events() && self.objects.is_new(object_id);
        let is_undated = time == Time::default();
        let event = ObjectEvent { time, resource, action, object: RawObject(json.into()), line: Some((file, line)) };
        let observation = Observation::Object(event);
        if is_first_version || is_undated { Step::Existing(observation) } else { Step::Observe(time, observation) }
    }
}
