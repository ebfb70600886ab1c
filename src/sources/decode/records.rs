//! Text into records: a bare line, or one JSON object however it was laid out.

use std::{
    collections::VecDeque,
    io::{self, BufRead},
};

pub use super::json::List;
use super::{
    json::{self, Item, Splitter},
    lines::{Lines, Piece},
    prefix,
};
use crate::model::{SkipReason, Time, limits::LINE_BYTES};

/// How many records one line is taken apart into. Each is held until it is read.
const GLUED_RECORDS: usize = 100_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// Where it begins.
    pub line: u64,
    /// The time in the line's prefix.
    pub stamp: Option<Time>,
    pub text: String,
    /// The list that it is an item of.
    pub list: Option<List>,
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

pub struct Records<R> {
    reader: Option<R>,
    lines: Lines,
    line: u64,
    ready: VecDeque<Result<Record, ReadError>>,
    /// The parts so far of a line that a container runtime cut up.
    parts: String,
    splitter: Splitter,
    /// What the splitter is reading, and how far it has come.
    feed: (Record, usize),
    feed_ends_line: bool,
    /// The line and indent at which the splitter's open object began.
    opened: (u64, usize),
}

impl<R: BufRead> Records<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader: Some(reader),
            lines: Lines::new(LINE_BYTES),
            line: 0,
            ready: VecDeque::new(),
            parts: String::new(),
            splitter: Splitter::new(LINE_BYTES),
            feed: Default::default(),
            feed_ends_line: false,
            opened: (0, 0),
        }
    }

    /// Puts records back, to be read again first.
    pub fn unread(&mut self, records: Vec<Result<Record, ReadError>>) {
        records.into_iter().rev().for_each(|record| self.ready.push_front(record));
    }

    /// For a record that did not parse. If it is several with no line break between them, as when a file that was
    /// cut off is joined to the next, puts them back one by one and returns true.
    pub fn unglue(&mut self, record: &Record) -> bool {
        let json = record.json();
        let Some(opening) = json.find("\":").map(|end| &json[..end + 2]) else { return false };
        let is_nested = |at: usize| json[..at].trim_end().ends_with([':', '[', ',']);
        let starts = json.match_indices(opening).map(|(at, _)| at).filter(|at| !is_nested(*at));
        let cuts: Vec<usize> = starts.take(GLUED_RECORDS).chain([json.len()]).collect();
        let part = |cut: &[usize]| Ok(Record { text: json[cut[0]..cut[1]].into(), list: None, ..*record });
        let is_glued = (3..=GLUED_RECORDS).contains(&cuts.len());
        if is_glued {
            self.unread(cuts.windows(2).map(part).collect());
        }
        is_glued
    }

    fn next_piece(&mut self) -> Option<io::Result<Piece>> {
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

    fn accept(&mut self, piece: Piece) {
        let Piece { text, line, starts_line, ends_line } = piece;
        self.line = line;
        if !starts_line {
            if !self.splitter.is_idle() {
                self.start_feed(Record { line, text, ..Record::default() }, ends_line);
            }
            return;
        }
        let prefix::Bare { stamp, mut text, partial } = prefix::strip(text);
        if partial && self.parts.len() < LINE_BYTES {
            return self.parts.push_str(&text);
        } else if !self.parts.is_empty() {
            text = std::mem::take(&mut self.parts) + &text;
        }
        let body = text.trim_ascii();
        if body.is_empty() {
            return;
        }
        self.notice_restart(body, indent(&text));
        if !self.splitter.is_idle() || opens_json(&text, ends_line) {
            self.start_feed(Record { line, stamp, text, list: None }, ends_line);
        } else if ends_line {
            self.ready.push_back(Ok(Record { line, stamp, text, list: None }));
        } else {
            self.ready.push_back(Err(ReadError::Record { line, reason: SkipReason::TooLarge }));
        }
    }

    /// A line that cannot continue what is open shows that it was cut off.
    fn notice_restart(&mut self, body: &str, indent: usize) {
        let can_continue = body.starts_with(['"', '}', ']', ',']);
        if self.splitter.is_inside_item() && indent <= self.opened.1 && !can_continue {
            self.drop_object();
        }
        if !self.splitter.is_inside_item() && indent == 0 && !can_continue && !body.starts_with(r#"{""#) {
            self.splitter = Splitter::new(LINE_BYTES);
        }
    }

    fn drop_object(&mut self) {
        if self.splitter.drop_item() {
            self.ready.push_back(Err(ReadError::Record { line: self.opened.0, reason: SkipReason::Malformed }));
        }
    }

    fn start_feed(&mut self, record: Record, ends_line: bool) {
        if !self.splitter.is_inside_item() {
            self.opened = (record.line, indent(&record.text));
        }
        self.feed = (record, 0);
        self.feed_ends_line = ends_line;
    }

    fn split(&mut self) {
        let (record, taken) = &mut self.feed;
        let mut rest = &record.text.as_bytes()[*taken..];
        let object = self.splitter.next(&mut rest);
        *taken = record.text.len() - rest.len();
        if let Some(object) = object {
            let (line, list) = (self.opened.0, self.splitter.list().cloned());
            let text = match object {
                Item::Whole(bytes) => String::from_utf8(bytes).map_err(|_| SkipReason::Malformed),
                Item::TooLarge(_) => Err(SkipReason::TooLarge),
            };
            let record = text.map(|text| Record { line, stamp: record.stamp, text, list });
            self.ready.push_back(record.map_err(|reason| ReadError::Record { line, reason }));
            self.opened.0 = self.line;
        } else if self.feed_ends_line && self.splitter.is_inside_string() {
            self.drop_object();
        }
    }
}

impl<R: BufRead> Iterator for Records<R> {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            if self.feed.1 < self.feed.0.text.len() {
                self.split();
                continue;
            }
            match self.next_piece() {
                Some(Ok(piece)) => self.accept(piece),
                Some(Err(error)) => {
                    self.splitter = Splitter::new(LINE_BYTES);
                    return Some(Err(ReadError::Stream { line: self.line + 1, error }));
                }
                None => {
                    self.drop_object();
                    break;
                }
            }
        }
        self.ready.pop_front()
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

/// Whether `line` begins JSON that is anything but one object on one line.
fn opens_json(line: &str, is_whole: bool) -> bool {
    let line = line.trim_ascii_end();
    let goes_on_with = |next: char| line.len() == 1 || line[1..].trim_ascii_start().starts_with(next);
    match line.as_bytes() {
        [b'[', ..] => goes_on_with('{'),
        [b'{', .., b'}'] if is_whole => json::may_be_list(line),
        [b'{', ..] => goes_on_with('"'),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let show = |record: Result<Record, ReadError>| match record {
            Ok(Record { line, text, list: Some(list), .. }) => format!("{line}:{text} of {}", list.kind),
            Ok(Record { line, text, .. }) => format!("{line}:{text}"),
            Err(ReadError::Record { line, reason }) => format!("{line}:{reason}"),
            Err(ReadError::Stream { line, .. }) => format!("{line}:unreadable"),
        };
        Records::new(text.as_bytes()).map(show).collect()
    }

    #[test]
    fn indented_objects_and_arrays_are_split() {
        assert_eq!(read("{\n  \"a\": \"} \\\"\"\n}\n{\n  \"b\": [1]\n}"), [r#"1:{"a":"} \""}"#, r#"4:{"b":[1]}"#]);
        assert_eq!(read("[\n  {\n    \"a\": 1\n  },\n  {}\n]\ntext"), [r#"2:{"a":1}"#, "5:{}", "7:text"]);
        assert_eq!(read("[{\"a\":1},\n{\"a\":2}]"), [r#"1:{"a":1}"#, r#"2:{"a":2}"#]);
    }

    #[test]
    fn a_list_gives_its_items_and_nothing_else() {
        let list = r#"{"kind":"EventList","items":[{"a":1},{"items":[{}]}],"metadata":{"x":[]}}"#;
        assert_eq!(
            read(&format!("{list}\nx")),
            [r#"1:{"a":1} of EventList"#, r#"1:{"items":[{}]} of EventList"#, "2:x"]
        );
        let named = r#"{"metadata":{"name":"a"},"items":[{}]}"#;
        assert_eq!(read(named), [format!("1:{named}")]);
    }

    #[test]
    fn what_was_cut_off_costs_nothing_else() {
        assert_eq!(
            read("{\"a\":\"x\n{\"a\":[1,\n{\"a\":2}\n{\"a\":"),
            ["1:malformed", "2:malformed", r#"3:{"a":2}"#, "4:malformed"]
        );
        assert_eq!(read("{\n  \"a\": {\n{\n  \"b\": 1\n}"), ["1:malformed", r#"3:{"b":1}"#]);
        assert_eq!(read("{\nE0101 text"), ["1:malformed", "2:E0101 text"]);
    }

    #[test]
    fn a_line_that_the_runtime_cut_is_joined() {
        assert_eq!(read("2026-03-01T10:00:00Z stdout P {\"a\":\n2026-03-01T10:00:00Z stdout F 1}"), [r#"2:{"a":1}"#]);
    }

    #[test]
    fn records_with_no_line_break_between_them_come_apart() {
        let mut records = Records::new(r#"{"a":"cu{"a":{"a":1}}{"a":2}"#.as_bytes());
        let glued = records.next().unwrap().unwrap();
        assert!(records.unglue(&glued));
        let parts: Vec<_> = records.map(|record| record.unwrap().text).collect();
        assert_eq!(parts, [r#"{"a":"cu"#, r#"{"a":{"a":1}}"#, r#"{"a":2}"#]);
    }
}
