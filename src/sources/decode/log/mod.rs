//! A controller's log into its failed reconciles, its 409s and its refused lists.

mod echo;
mod entry;
mod frameworks;
mod header;
mod mention;
mod pattern;
#[cfg(test)]
mod tests;

pub use echo::Echoes;
use entry::Entry;
pub use header::Calendar;
use header::{Header, Stamp};
pub use mention::Mention;
use mention::hash;

use super::records::Record;
use crate::model::{Conflict, LogOrigin, LogRecord, RefusedRequest, Time, Verb};

/// Of a longer record, only this much is read. A Java stack trace with its causes has a few kilobytes.
pub const RECORD_BYTES: usize = 256 << 10;

/// `Some` if `record` begins a record of a log; with its time, if that has a year.
pub fn recognize(record: &Record) -> Option<Option<Time>> {
    let stamp = match header::find(&record.text) {
        Some(header) => header.stamp,
        None => match Some(record.json()).filter(|json| json.len() <= RECORD_BYTES).and_then(Entry::from_json) {
            Some(entry)
                if !entry.message.is_empty() && (entry.stamp().is_some() || entry.get(&["level"]).is_some()) =>
            {
                entry.stamp()
            }
            _ => return record.stamp.map(Some),
        },
    };
    let dated = stamp.filter(|stamp| !matches!(stamp, Stamp::Yearless(_)));
    Some(dated.and_then(|stamp| stamp.resolve(record.stamp, Calendar::Near(Time::default()))).or(record.stamp))
}

/// An informer retries these by itself, so no reconcile fails.
fn is_list_or_watch(refused: &RefusedRequest) -> bool {
    matches!(refused.target, Some((Verb::List | Verb::Watch, _)))
}

/// A record whose further lines may still come.
struct Open {
    text: String,
    prefix: Option<Time>,
    header: Option<Header>,
    /// Where its JSON begins, if it is JSON.
    json: Option<usize>,
}

pub struct Decoder {
    origin: LogOrigin,
    calendar: Calendar,
    open: Option<Open>,
    /// The last record that was passed over. Its time is read only if it is needed.
    passed: Option<Open>,
    span: Option<(Time, Time)>,
}

impl Decoder {
    pub fn new(origin: LogOrigin, calendar: Calendar) -> Self {
        Self { origin, calendar, open: None, passed: None, span: None }
    }

    /// Takes a line without its prefix, whose time is `prefix`. Returns the record that this line shows to be whole.
    pub fn push(&mut self, prefix: Option<Time>, mut text: String) -> Option<Mention> {
        let header = header::find(&text);
        let json = text.find('{').filter(|_| header.is_none() && text.trim_end().ends_with('}'));
        let json = json.filter(|start| text[*start..].starts_with("{\"") && !text[..*start].ends_with(": "));
        text.truncate(text.floor_char_boundary(RECORD_BYTES));
        match &mut self.open {
            Some(open) if header.is_none() && open.is_continued_by(&text, json.is_some()) => {
                if open.text.len() < RECORD_BYTES {
                    open.text.extend(["\n", &text]);
                }
                None
            }
            _ => {
                let whole = self.flush();
                self.open = Some(Open { text, prefix, header, json });
                whole
            }
        }
    }

    /// Ends the open record.
    pub fn flush(&mut self) -> Option<Mention> {
        let open = self.open.take()?;
        if !frameworks::may_matter(&open.text) {
            if open.header.is_some() || open.json.is_some() || open.prefix.is_some() {
                self.passed = Some(open);
            }
            if self.span.is_none() {
                self.span();
            }
            return None;
        }
        let entry = open.entry();
        let time = self.note_time(&open, &entry).or_else(|| Some(self.span()?.1));
        let (Calendar::Near(undated) | Calendar::Before(undated)) = self.calendar;
        let reading = frameworks::read(&entry, &open.text);
        let conflict = entry.texts().find_map(Conflict::find).or_else(|| Conflict::find(&open.text));
        let refused = entry.texts().find_map(RefusedRequest::find).or_else(|| RefusedRequest::find(&open.text));
        (reading.failed || conflict.is_some() || refused.as_ref().is_some_and(is_list_or_watch)).then(|| Mention {
            statement: hash((
                reading.failed,
                entry.message.chars().filter(char::is_ascii_alphabetic).collect::<String>(),
            )),
            reconcile: entry.get(&["reconcileID", "knative.dev/traceid"]).map(hash),
            record: LogRecord {
                time: time.unwrap_or(undated),
                origin: self.origin.clone(),
                reconciler: reading.reconciler,
                subject: reading.subject,
                reconcile_failed: reading.failed,
                refused,
                conflict,
            },
        })
    }

    /// The earliest and the latest time so far.
    pub fn span(&mut self) -> Option<(Time, Time)> {
        if let Some(passed) = self.passed.take() {
            self.note_time(&passed, &passed.entry());
        }
        self.span
    }

    fn note_time(&mut self, open: &Open, entry: &Entry) -> Option<Time> {
        let stamp = open.header.as_ref().and_then(|header| header.stamp).or_else(|| entry.stamp());
        let time = stamp.and_then(|stamp| stamp.resolve(open.prefix, self.calendar)).or(open.prefix)?;
        self.span = Some(self.span.map_or((time, time), |(first, last)| (first.min(time), last.max(time))));
        Some(time)
    }
}

impl Open {
    fn entry(&self) -> Entry {
        let json = self.json.and_then(|start| Entry::from_json(self.text.get(start..)?));
        json.unwrap_or_else(|| {
            Entry::from_text(self.text.get(self.header.as_ref().map_or(0, |header| header.end)..).unwrap_or(""))
        })
    }

    /// For a line with no header: is it more of this record, or a line that somebody printed bare?
    fn is_continued_by(&self, line: &str, is_json: bool) -> bool {
        let is_indented = line.starts_with([' ', '\t']);
        if self.json.is_some() || is_json {
            return self.json.is_none() && is_indented;
        }
        let is_trace =
            ["Exception", "Error: ", "HTTP response body", "Caused by"].iter().any(|word| line.contains(word));
        is_indented || (self.header.is_some() && (is_trace || !frameworks::may_matter(line)))
    }
}
