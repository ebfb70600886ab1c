//! What begins a line of a text log: a time, perhaps a level.

use std::sync::LazyLock;

use jiff::{Timestamp, civil::DateTime, tz::Offset};
use regex::Regex;

use super::pattern::pattern;
use crate::model::Time;

/// Somebody's prefix, such as a pod's and a container's names, may push the header this far into the line.
const SEARCHED_BYTES: usize = 320;

/// A file's own time may be a little behind its last line, if the two are in different time zones.
const MODIFIED_SLACK_SECONDS: f64 = 2.0 * 86_400.0;

static KLOG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b[IWEF]\d{4} \d\d:\d\d:\d\d(?:\.\d+)? +\d+ [!-~]+:\d+\] ?"));
static DATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\b2\d{3}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d\b)?"));
/// Java's loggers by default give the time of day alone, and then the thread.
static LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:[0-9]{2}:[0-9:.,]{5,} +(?:\[[^\]]*\] +)?)?",
        r"\[?(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|ERRO|FATAL)[\] \t:\[]|^(?:level|msg)=",
    ))
});

/// klog's letter, a key's value, a word in capitals, or a column of zap's console.
static ERROR_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?-u)^[EF]\d{4} \d\d:",
        r#"|\b(?:level|lvl|severity)"?[=:] ?"?(?i:error|fatal)"#,
        r"|\b(?:ERROR|ERRO|FATAL)\b|\terror\t",
    ))
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stamp {
    Exact(Time),
    /// The writer's local time.
    Local(DateTime),
    /// klog's local time, here in a leap year.
    Yearless(DateTime),
}

/// What dates a line that has no year.
#[derive(Clone, Copy, Debug)]
pub enum Calendar {
    Near(Time),
    Before(Time),
}

#[derive(Debug, PartialEq)]
pub struct Header {
    pub stamp: Option<Stamp>,
    /// Where the rest of the line begins.
    pub end: usize,
}

/// `None` for a line that is JSON or continues another.
pub fn find(line: &str) -> Option<Header> {
    if line.starts_with(['\t', '{']) {
        return None;
    }
    let head = &line[..line.floor_char_boundary(SEARCHED_BYTES)];
    // A time further on is part of the message.
    let is_prefix = |text: &str| !text.contains(['{', '"']) && text.split_ascii_whitespace().count() <= 6;
    if let Some(klog) = KLOG.find(head).filter(|klog| is_prefix(&head[..klog.start()])) {
        let [month, day, clock] = [1..3, 3..5, 6..klog.len()].map(|range| &klog.as_str()[range]);
        let clock = clock.split(' ').next()?;
        let stamp = format!("2000-{month}-{day}T{clock}").parse().ok().map(Stamp::Yearless);
        return Some(Header { stamp, end: klog.end() });
    }
    if let Some(date) = DATE.find(head) {
        let before = &head[..date.start()];
        let is_key = before.trim_end_matches('"').ends_with('=');
        if !line.starts_with(' ') && is_prefix(before.trim_end_matches('"')) && !before.ends_with(": \"") {
            // In logfmt, other keys may come before the time.
            return Some(Header { stamp: Stamp::parse(date.as_str()), end: if is_key { 0 } else { date.end() } });
        }
    }
    // zap's console encoder before controller-runtime 0.15.
    if let Some((seconds, _)) = head.split_once('\t')
        && let Some(stamp) = Stamp::parse(seconds)
    {
        return Some(Header { stamp: Some(stamp), end: seconds.len() });
    }
    LEVEL.is_match(head).then_some(Header { stamp: None, end: 0 })
}

/// Whether the record was logged at error level or above.
pub fn is_error(record: &str) -> bool {
    ERROR_LEVEL.is_match(&record[..record.floor_char_boundary(SEARCHED_BYTES)])
}

impl Stamp {
    /// Reads a date and time, or a count of seconds, milli-, micro- or nanoseconds since the epoch.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(count) = text.parse::<f64>() {
            let seconds =
                [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| count / unit).find(|s| (1e9..1e10).contains(s))?;
            return Some(Self::Exact(Time::from_micros((seconds * 1e6).round() as i64)));
        }
        let text = text.replace('/', "-").replace(" +", "+").replace(" -", "-");
        super::super::parse_time(&text).map(Self::Exact).or_else(|| text.parse().ok().map(Self::Local))
    }

    /// `prefix` is the container runtime's time for the line, which tells its year and its time zone.
    pub fn resolve(self, prefix: Option<Time>, calendar: Calendar) -> Option<Time> {
        let as_utc = match self {
            Self::Exact(time) => return Some(time),
            Self::Local(local) => utc(local)?,
            Self::Yearless(local) => prefix.map_or(calendar, Calendar::Near).date(local)?,
        };
        // Time zones differ by quarters of an hour, up to 14 hours.
        let ahead = prefix.map_or(0.0, |prefix| as_utc.seconds_since(prefix));
        let zone = (ahead / 900.0).round() * 900.0;
        let is_zone = zone.abs() <= 14.0 * 3600.0 && (ahead - zone).abs() < 10.0;
        Some(if is_zone { as_utc.plus_seconds(-zone) } else { as_utc })
    }
}

impl Calendar {
    fn date(self, local: DateTime) -> Option<Time> {
        let (Self::Near(reference) | Self::Before(reference)) = self;
        let year = Offset::UTC.to_datetime(Timestamp::from_microsecond(reference.micros()).ok()?).year();
        // 29 February may lie four years back.
        let candidates = (year - 4..=year + 1).filter_map(|year| utc(local.with().year(year).build().ok()?));
        match self {
            Self::Near(_) => candidates.min_by_key(|time| time.micros().abs_diff(reference.micros())),
            Self::Before(_) => candidates.filter(|time| time.seconds_since(reference) < MODIFIED_SLACK_SECONDS).max(),
        }
    }
}

fn utc(local: DateTime) -> Option<Time> {
    Offset::UTC.to_timestamp(local).ok().map(Time::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Time {
        Time::parse(text).unwrap()
    }

    fn time(line: &str, prefix: Option<&str>, calendar: Calendar) -> String {
        find(line).unwrap().stamp.unwrap().resolve(prefix.map(at), calendar).unwrap().to_string()
    }

    #[test]
    fn every_spelling_of_a_time_is_read() {
        for line in [
            "E0301 10:00:00.500000       1 controller.go:316] x",
            "web-1 app E0301 10:00:00.500000 1 controller.go:316] x",
            "2026-03-01T12:00:00.500+0200\tERROR\tx",
            "1.7723592005e+09\tERROR\tx",
            "[2026-03-01 10:00:00,500] kopf.objects [ERROR   ] x",
            "2026/03/01 10:00:00.5 x",
            r#"level=error time="2026-03-01T10:00:00.5Z" msg=x"#,
        ] {
            assert_eq!(
                time(line, None, Calendar::Near(at("2026-01-01T00:00:00Z"))),
                "2026-03-01T10:00:00.5Z",
                "{line}"
            );
        }
    }

    #[test]
    fn a_klog_line_takes_the_year_that_fits() {
        let (december, new_year) = ("I1231 23:00:00.000000 1 a.go:1] x", at("2026-01-01T01:00:00Z"));
        assert_eq!(time(december, None, Calendar::Near(new_year)), "2025-12-31T23:00:00Z");
        let march = "I0301 10:00:00.000000 1 a.go:1] x";
        assert_eq!(time(march, None, Calendar::Near(new_year)), "2026-03-01T10:00:00Z");
        assert_eq!(time(march, None, Calendar::Before(new_year)), "2025-03-01T10:00:00Z");
        let leap_day = "I0229 10:00:00.000000 1 a.go:1] x";
        assert_eq!(time(leap_day, None, Calendar::Before(new_year)), "2024-02-29T10:00:00Z");
    }

    #[test]
    fn a_prefix_tells_the_year_and_the_zone() {
        let line = "I0301 15:30:00.000000 1 a.go:1] x";
        assert_eq!(time(line, Some("2021-03-01T10:00:00.1Z"), Calendar::Near(Time::default())), "2021-03-01T10:00:00Z");
    }

    #[test]
    fn an_error_is_known_by_its_level_and_not_by_its_words() {
        for line in ["E0301 10:00:00.5 1 a.go:1] x", r#"{"level":"error"}"#, "t=1 level=error", "2026/03/01 [ERROR] x"]
        {
            assert!(is_error(line), "{line}");
        }
        for line in ["I0301 10:00:00.5 1 a.go:1] no error", r#"{"level":"info","error":"x"}"#] {
            assert!(!is_error(line), "{line}");
        }
    }

    #[test]
    fn a_stack_trace_has_no_header() {
        for line in
            ["\tat io.Foo.bar(Foo.java:1)", "Traceback (most recent call last):", "  time: 2026-03-01T10:00:00Z"]
        {
            assert_eq!(find(line), None, "{line}");
        }
    }
}
