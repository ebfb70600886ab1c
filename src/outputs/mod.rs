//! Everything that writes: `/metrics`, the web page, JSON and tables.

mod advice;
#[cfg(test)]
mod examples;
mod headline;
mod json;
mod metrics;
mod page;
mod terminal;
pub mod web;
mod words;

use std::io::{self, Write as _};

use serde::Serialize;

use crate::model::{Activity, Finding, ObjectRef, Report, Write};
use json::ReportJson;
use terminal::Screen;
pub use words::{count, printable};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
}

pub fn print_report(report: &Report, format: Format) -> io::Result<()> {
    print(match format {
        Format::Table => terminal::report(Screen::stdout(), report),
        Format::Json => serde_json::to_string_pretty(&ReportJson::from(report))? + "\n",
    })
}

/// As JSON, one line.
pub fn print_write(write: &Write, format: Format) -> io::Result<()> {
    print(match format {
        Format::Table => terminal::write(Screen::stdout(), write),
        Format::Json => serde_json::to_string(write)? + "\n",
    })
}

/// What `report` says of one object. As JSON, one line.
pub fn print_verdict(object: &ObjectRef, writes: usize, report: &Report, format: Format) -> io::Result<()> {
    let verdict = Verdict::new(object, writes, report);
    print(match format {
        Format::Table => terminal::verdict(Screen::stdout(), &verdict, report),
        Format::Json => serde_json::to_string(&verdict)? + "\n",
    })
}

#[derive(Serialize)]
struct Verdict<'a> {
    object: &'a ObjectRef,
    writes: usize,
    findings: Vec<&'a Finding>,
    /// One for each field that keeps changing.
    activities: Vec<&'a Activity>,
}

impl<'a> Verdict<'a> {
    fn new(object: &'a ObjectRef, writes: usize, report: &'a Report) -> Self {
        let findings = report.findings.iter().filter(|finding| finding.concerns(object)).collect();
        let activities = report.activities.iter().filter(|activity| activity.object == *object).collect();
        Self { object, writes, findings, activities }
    }
}

fn print(text: String) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()
}
