//! `record`: watches into a file, with private values replaced.

use std::{
    fs::{self, File},
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use clap::Args;
use flate2::{Compression, write::GzEncoder};
use serde::Serialize;

use super::{
    flags::{ClusterFlags, OutputFlag, Span, Unasked, WatchFlags},
    session::{self, Session, say},
};
use crate::{
    model::{Action, Observation, Time, WatchEvent, WatchState},
    outputs::{Format, count, printable},
    pipeline::{self, Drain, Message, Next, now},
    sources::{
        cluster::Phase,
        recording::{self, Recorder},
    },
};

/// After so long without a write, what is buffered goes to the file.
const FLUSH_PAUSE: Duration = Duration::from_secs(1);

/// Write a recording for `analyze` or a bug report, with private values replaced
///
/// Names of objects, namespaces, fields and controllers are kept. Ctrl-C ends it early, and leaves a whole file.
#[derive(Args)]
#[command(after_help = "Examples:
  kube-hotloop record incident.jsonl.gz -n shop
  kube-hotloop record all.jsonl.gz -A --for 1h")]
pub struct Record {
    /// The file to write, gzipped if it ends in .gz; - for standard output
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// How long to record
    #[arg(long = "for", value_name = "DURATION", default_value = "5m")]
    span: Span,
    /// Overwrite FILE if it exists
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    watch: WatchFlags,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Default, Serialize)]
struct Summary {
    file: String,
    /// Objects that were there at the start, or after a gap.
    listed: usize,
    writes: usize,
    skipped: usize,
    resources_not_watched: usize,
}

impl Record {
    pub async fn run(self, cluster: &ClusterFlags) -> Result<ExitCode> {
        let mut interrupted = Box::pin(super::interrupted()?);
        let settings = self.watch.settings()?;
        let mut destination = Destination::open(&self.file, self.force)?;
        let connect = async {
            let api = session::connect(cluster).await?;
            let scope = self.watch.scope(&settings, cluster.namespace(&api, Unasked::Context));
            session::require_namespace(&api, scope.namespace.as_deref()).await.map(|()| (api, scope))
        };
        let (api, scope) = tokio::select! {
            connected = connect => connected?,
            () = &mut interrupted => return Err(nothing_recorded()),
        };

        let (sink, drain) = pipeline::channel();
        let (file, gzip) = (destination.file.take(), self.file.extension().is_some_and(|it| it == "gz"));
        let began = now();
        let mut writer = tokio::task::spawn_blocking(move || write(file, gzip, began, &drain));
        let mut session = Session::start(api, scope, sink.clone());
        let recording = async {
            session.ready().await?;
            say(&format!("Recording {} for {}{}.", session.coverage(), self.span, cluster.hint_at_all()));
            session.watch_for(self.span.0, std::future::pending()).await
        };
        let (outcome, failed_early) = tokio::select! {
            outcome = recording => (outcome, None),
            () = interrupted => (Ok(()), None),
            written = &mut writer => (Ok(()), Some(written)),
        };
        sink.close();
        let written = match failed_early {
            Some(written) => written,
            None => writer.await,
        };
        let summary = match written.context("recording stopped on a bug")? {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(error.into()),
            written => written.inspect_err(|_| destination.keep()).with_context(|| cannot_write(&self.file))?,
        };
        if summary.is_some() {
            destination.keep();
        }
        outcome?;
        let mut summary = summary.ok_or_else(nothing_recorded)?;
        let status = session.last_status().await;
        session::warn_of_trouble(&status);
        summary.file = self.file.display().to_string();
        summary.resources_not_watched = status.those(|phase| *phase != Phase::Watching).len();
        self.print(&summary)?;
        Ok(ExitCode::SUCCESS)
    }

    fn print(&self, summary: &Summary) -> Result<()> {
        let Summary { file, listed, writes, skipped, resources_not_watched } = summary;
        let line = match self.output.output {
            Format::Json => serde_json::to_string(summary)?,
            Format::Table => printable(&format!(
                "Recorded {} and {} in {file}; {skipped} skipped, {} not watched.",
                count(*listed, "object"),
                count(*writes, "write"),
                count(*resources_not_watched, "resource"),
            )),
        };
        if is_stdout(&self.file) {
            say(&line);
        } else {
            writeln!(io::stdout(), "{line}")?;
        }
        Ok(())
    }
}

fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

fn nothing_recorded() -> anyhow::Error {
    anyhow!("interrupted before anything was recorded")
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Opened before the cluster is asked anything. If nothing comes of it, a new file is removed and an old one is intact.
struct Destination<'a> {
    path: &'a Path,
    /// `None` for standard output.
    file: Option<File>,
    remove: bool,
}

impl<'a> Destination<'a> {
    fn open(path: &'a Path, force: bool) -> Result<Self> {
        if is_stdout(path) {
            return Ok(Self { path, file: None, remove: false });
        }
        let (file, is_new) = match File::create_new(path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                if !force && path.is_file() {
                    return Err(anyhow!("{} exists: choose another name, or pass --force", path.display()));
                }
                (File::options().write(true).open(path), false)
            }
            created => (created, true),
        };
        Ok(Self { path, file: Some(file.with_context(|| cannot_write(path))?), remove: is_new })
    }

    fn keep(&mut self) {
        self.remove = false;
    }
}

impl Drop for Destination<'_> {
    fn drop(&mut self) {
        if self.remove {
            let _ = fs::remove_file(self.path);
        }
    }
}

/// Leaves the file as it is, and returns `None`, unless the API server lists something.
fn write(file: Option<File>, gzip: bool, began: Time, drain: &Drain) -> io::Result<Option<Summary>> {
    let Some(opening) = until_first_list(drain) else { return Ok(None) };
    let mut file = BufWriter::new(emptied(file)?);
    let summary = if gzip {
        let mut encoder = GzEncoder::new(&mut file, Compression::default());
        let summary = write_lines(&mut encoder, began, opening, drain)?;
        encoder.finish().map(|_| summary)?
    } else {
        write_lines(&mut file, began, opening, drain)?
    };
    file.flush().map(|()| Some(summary))
}

/// Holds no object, only what became of the resources that were refused.
fn until_first_list(drain: &Drain) -> Option<Vec<Next>> {
    let mut opening = Vec::new();
    loop {
        match drain.next(FLUSH_PAUSE) {
            Next::Closed => return None,
            Next::Idle => {}
            list @ Next::Message(
                Message::Observation(Observation::Watch(WatchEvent { state: WatchState::Listing { .. }, .. })),
                _,
            ) => {
                opening.push(list);
                return Some(opening);
            }
            other => opening.push(other),
        }
    }
}

fn emptied(file: Option<File>) -> io::Result<Box<dyn Write>> {
    let Some(file) = file else { return Ok(Box::new(io::stdout())) };
    if file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    Ok(Box::new(file))
}

fn write_lines(file: &mut impl Write, began: Time, opening: Vec<Next>, drain: &Drain) -> io::Result<Summary> {
    let mut recorder = Recorder::new();
    let mut summary = Summary::default();
    let mut opening = opening.into_iter();
    file.write_all(recording::first_line(began).as_bytes())?;
    loop {
        match opening.next().unwrap_or_else(|| drain.next(FLUSH_PAUSE)) {
            Next::Message(Message::Observation(observation), _) => recorder.hold(observation),
            Next::Message(Message::Pending(_) | Message::Cluster(_), _) | Next::Idle => file.flush()?,
            Next::Closed => break,
        }
        write_released(file, &mut recorder, Some(now()), &mut summary)?;
    }
    let ended = now();
    write_released(file, &mut recorder, None, &mut summary)?;
    file.write_all(recording::last_line(ended).as_bytes())?;
    Ok(summary)
}

fn write_released(
    file: &mut impl Write,
    recorder: &mut Recorder,
    now: Option<Time>,
    summary: &mut Summary,
) -> io::Result<()> {
    while let Some(observation) = recorder.release(now) {
        let line = recorder.line(&observation);
        match (&observation, &line) {
            (Observation::Skipped(_), _) | (_, Err(_)) => summary.skipped += 1,
            (Observation::Object(event), _) if event.action == Action::Listed => summary.listed += 1,
            (Observation::Object(_), _) => summary.writes += 1,
            _ => {}
        }
        file.write_all(line.unwrap_or_default().unwrap_or_default().as_bytes())?;
    }
    Ok(())
}
