//! Text into records: a bare line or one JSON object, however the file was laid out and whoever wrapped it.

mod csv;
mod layout;
mod pasted;
mod plain;
#[cfg(test)]
mod tests;
mod yaml;

use std::{
    collections::VecDeque,
    io::{self, BufRead},
    mem,
};

pub use layout::{Layout, Unreadable};

pub use super::json::List;
use super::{
    envelope,
    lines::{Lines, Piece},
    prefix::{self, PodName},
};
use crate::model::{SkipReason, Time, limits::LINE_BYTES};

/// How many records one line is taken apart into. Each is held until it is read.
const MAX_GLUED_RECORDS: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// Where it begins.
    pub line: u64,
    /// The time in the line's prefix, or in a log service's record.
    pub stamp: Option<Time>,
    /// Whose line it is, if the prefix or the log service says.
    pub pod: Option<PodName>,
    pub text: String,
    /// The list that it is an item of.
    pub list: Option<List>,
    /// It was taken out of a log service's record.
    pub is_unwrapped: bool,
}

impl Record {
    /// The text from the first brace on: whatever stands in front of JSON is somebody's prefix.
    pub fn json(&self) -> &str {
        self.text.find('{').map_or("", |start| &self.text[start..])
    }
}

#[derive(Debug)]
pub enum ReadError {
    Record {
        line: u64,
        reason: SkipReason,
    },
    /// Nothing more can be read.
    Stream {
        line: u64,
        error: io::Error,
    },
}

type ReadResult = Result<Record, ReadError>;

/// Reads one layout. It is given the next piece only once `pop` has nothing more.
trait Parser {
    fn push(&mut self, piece: Piece);
    fn pop(&mut self) -> Option<ReadResult>;
    /// The text has ended.
    fn finish(&mut self);
}

pub struct Records<R> {
    reader: Option<R>,
    lines: Lines,
    /// What was read to tell the layout.
    head: VecDeque<io::Result<Piece>>,
    line: u64,
    layout: Layout,
    parser: Box<dyn Parser>,
    has_ended: bool,
    unwraps: bool,
    /// The parts so far of a line that a log service holds in several records.
    parts: String,
    ready: VecDeque<ReadResult>,
}

impl<R: BufRead> Records<R> {
    /// For lines and JSON.
    pub fn new(reader: R) -> Self {
        Self {
            reader: Some(reader),
            lines: Lines::new(LINE_BYTES),
            head: VecDeque::new(),
            line: 0,
            layout: Layout::Plain,
            parser: Box::new(plain::PlainParser::default()),
            has_ended: false,
            unwraps: true,
            parts: String::new(),
            ready: VecDeque::new(),
        }
    }

    /// For a file, which may also be YAML or CSV.
    pub fn of_file(reader: R) -> Self {
        let mut records = Self::new(reader);
        let mut bytes = 0;
        while records.head.len() < layout::HEAD_LINES && bytes < layout::HEAD_BYTES {
            let Some(piece) = records.read_piece() else { break };
            bytes += piece.as_ref().map_or(0, |piece| piece.text.len());
            records.head.push_back(piece);
        }
        let head: Vec<String> = records.head.iter().flatten().map(layout::sample).collect();
        records.layout = Layout::of(&Vec::from_iter(head.iter().map(String::as_str)));
        match records.layout {
            Layout::Yaml => records.parser = Box::new(yaml::YamlParser::default()),
            Layout::Csv { delimiter, title_lines } => {
                records.head.drain(..title_lines);
                records.parser = Box::new(csv::CsvParser::new(delimiter));
            }
            Layout::Plain | Layout::Unreadable(_) => {}
        }
        records
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Spares a scan of every record, for a file that has shown that no log service wrote it.
    pub fn stop_unwrapping(&mut self) {
        self.unwraps = false;
    }

    /// Puts records back, to be read again first.
    pub fn unread(&mut self, records: Vec<ReadResult>) {
        for record in records.into_iter().rev() {
            self.ready.push_front(record);
        }
    }

    /// For a record that did not parse. If it is several with no line break between them, as when a file that was
    /// cut off is joined to the next, puts them back one by one and returns true.
    pub fn unglue(&mut self, record: &Record) -> bool {
        let json = record.json();
        let Some(first_key) = json.find("\":").map(|end| &json[..end + 2]) else { return false };
        let is_nested = |at: usize| json[..at].trim_end().ends_with([':', '[', ',']);
        let starts = json.match_indices(first_key).map(|(at, _)| at).filter(|at| !is_nested(*at));
        let cuts: Vec<usize> = starts.take(MAX_GLUED_RECORDS).chain([json.len()]).collect();
        if !(3..=MAX_GLUED_RECORDS).contains(&cuts.len()) {
            return false;
        }
        for cut in cuts.windows(2).rev() {
            let text = json[cut[0]..cut[1]].into();
            self.ready.push_front(Ok(Record { text, list: None, pod: record.pod.clone(), ..*record }));
        }
        true
    }

    fn read_piece(&mut self) -> Option<io::Result<Piece>> {
        loop {
            let reader = self.reader.as_mut()?;
            let mut bytes = match reader.fill_buf() {
                Ok([]) => {
                    self.reader = None;
                    return self.lines.finish().map(Ok);
                }
                Ok(bytes) => bytes,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => {
                    self.reader = None;
                    return Some(Err(error));
                }
            };
            let offered = bytes.len();
            let piece = self.lines.next(&mut bytes);
            let taken = offered - bytes.len();
            reader.consume(taken);
            if piece.is_some() {
                return piece.map(Ok);
            }
        }
    }

    fn next_wrapped(&mut self) -> Option<ReadResult> {
        loop {
            let record = self.parser.pop();
            if record.is_some() || self.has_ended {
                return record;
            }
            match self.head.pop_front().or_else(|| self.read_piece()) {
                Some(Ok(piece)) => {
                    self.line = piece.line;
                    self.parser.push(piece);
                }
                Some(Err(error)) => {
                    self.has_ended = true;
                    return Some(Err(ReadError::Stream { line: self.line + 1, error }));
                }
                None => {
                    self.has_ended = true;
                    self.parser.finish();
                }
            }
        }
    }

    /// Queues the lines that `record` wraps, or else `record` itself.
    fn unwrap(&mut self, record: Record) {
        let lines = envelope::open(&record.text);
        if lines.is_empty() {
            return self.ready.push_back(Ok(record));
        }
        let is_incomplete = lines.len() >= envelope::MAX_LINES;
        for line in lines {
            if line.is_partial && self.parts.len() < LINE_BYTES {
                self.parts.push_str(&line.text);
                continue;
            }
            let text = if self.parts.is_empty() { line.text } else { mem::take(&mut self.parts) + &line.text };
            let bare = prefix::strip(text);
            if !bare.text.trim_ascii().is_empty() {
                self.ready.push_back(Ok(Record {
                    line: record.line,
                    stamp: bare.stamp.or(line.time).or(record.stamp),
                    pod: line.pod.or(bare.pod).or_else(|| record.pod.clone()),
                    text: bare.text,
                    list: None,
                    is_unwrapped: true,
                }));
            }
        }
        if is_incomplete {
            self.ready.push_back(Err(ReadError::Record { line: record.line, reason: SkipReason::TooLarge }));
        }
    }
}

impl<R: BufRead> Iterator for Records<R> {
    type Item = ReadResult;

    fn next(&mut self) -> Option<ReadResult> {
        while self.ready.is_empty() {
            match self.next_wrapped()? {
                Ok(record) if self.unwraps => self.unwrap(record),
                other => return Some(other),
            }
        }
        self.ready.pop_front()
    }
}
