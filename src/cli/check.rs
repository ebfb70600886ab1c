//! `check`: a gate for CI, which watches while a command runs.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    io,
    process::{ExitCode, ExitStatus},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, bail};
use clap::Args;
use rustix::process::Pid;
use tokio::{
    process::Command,
    signal::unix::{SignalKind, signal},
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{
    descendants,
    flags::{ClusterFlags, FailOn, OutputFlag, Unasked, WatchFlags},
    session::{self, Session, say},
};
use crate::{
    model::{Controller, Report, Resource, Snapshot, Thresholds},
    outputs::Format,
    pipeline::Pipeline,
};

const FOUND: u8 = 1;
const COMMAND_FAILED: u8 = 3;

/// For the command's last writes to arrive, and its last CRDs to be served.
const ARRIVAL_TIME: Duration = Duration::from_secs(1);

/// Between looks at whether writes go on. It tells a write a second from a leader's heartbeat.
const LOOK_TIME: Duration = Duration::from_secs(4);

/// Watch while a command runs, and fail if a controller loops
///
/// The command starts once every watch is open. If an object is still being rewritten quickly when it ends, the watch
/// goes on until that is judged. Exits with the first that holds: 1 findings, 2 could not observe, 3 the command failed,
/// 0 clean.
///
/// On SIGINT, SIGTERM or SIGHUP, the command and every process that it started get SIGTERM, and 10 s later SIGKILL.
#[derive(Args)]
#[command(after_help = "Examples:
  kube-hotloop check -- make test-e2e
  kube-hotloop check -n operator-test -o json -- ./hack/soak.sh > report.json")]
pub struct Check {
    /// The command and its arguments. With -o json, its output goes to stderr
    #[arg(required = true, last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// Exit 1 if any finding, active or resolved, is at least this severe
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "warning")]
    fail_on: FailOn,
    #[command(flatten)]
    watch: WatchFlags,
    #[command(flatten)]
    output: OutputFlag,
}

impl Check {
    pub async fn run(self, cluster: &ClusterFlags) -> Result<ExitCode> {
        let settings = self.watch.settings()?;
        let thresholds = settings.thresholds;
        let api = session::connect(cluster).await?;
        let scope = self.watch.scope(&settings, cluster.namespace(&api, Unasked::All));
        // The command may be the one to make it.
        let no_namespace = session::require_namespace(&api, scope.namespace.as_deref()).await.err();
        let pipeline = Pipeline::start(super::new_engine(settings), Vec::new())?;
        let mut session = Session::start(api, scope, pipeline.sink.clone());
        session.ready().await?;
        session.require_sight_of_namespaces()?;

        let (began, mut interrupted) = (Instant::now(), Box::pin(interrupted_or_hung_up()?));
        say(&format!("Watching {} while the command runs.", session.coverage()));
        let ending = session.during(self.run_command(&mut interrupted)).await?;
        let mut unsettled = None;
        if let Ok(Some(status)) = &ending {
            unsettled = tokio::select! {
                settled = self.settle(&session, &pipeline.snapshots, thresholds) => settled.err(),
                // Ctrl-C reaches the command too, which may be the first to end.
                () = interrupted => {
                    descendants::stop().await;
                    status.success().then(|| anyhow!("interrupted before the last writes were judged"))
                }
            };
        }
        let trouble = session::trouble(&session.last_status().await);
        let mut report = pipeline.finish()?;
        let doubt = unsettled.or(no_namespace.filter(|_| bumps(&report).is_empty()));
        let trouble = trouble.or(doubt.map(|error| error.to_string()));
        let found = self.fail_on.is_met_by(&report);
        if !found && began.elapsed().as_secs_f64() < thresholds.sustained_seconds {
            let seconds = thresholds.sustained_seconds;
            report.coverage.hints.insert(0, format!("A hot loop shows after {seconds} s, and this run was shorter."));
        }
        let failure = match ending {
            Ok(Some(status)) => (!status.success()).then(|| format!("the command ended with {status}")),
            Ok(None) => Some("the command was interrupted".into()),
            Err(error) => Some(format!("{error:#}")),
        };
        failure.iter().for_each(|failure| say(&format!("error: {failure}")));
        // A report with no findings would read as clean.
        if let Some(trouble) = trouble.filter(|_| !found) {
            bail!("could not observe the whole run: {trouble}");
        }
        super::print_report_and_go_on(&report, self.output.output)?;
        Ok(match (found, failure) {
            (true, _) => FOUND.into(),
            (false, Some(_)) => COMMAND_FAILED.into(),
            (false, None) => ExitCode::SUCCESS,
        })
    }

    /// `None` if we were told to stop.
    async fn run_command(&self, interrupted: impl Future<Output = ()>) -> Result<Option<ExitStatus>> {
        let (program, arguments) = self.command.split_first().context("no command was given")?;
        let mut command = Command::new(program);
        if self.output.output == Format::Json {
            command.stdout(io::stderr());
        }
        descendants::adopt_orphans();
        let child = command.args(arguments).kill_on_drop(true).spawn();
        let mut child = child.with_context(|| format!("cannot run {}", program.display()))?;
        tokio::spawn(descendants::reap_orphans(child.id().and_then(|id| Pid::from_raw(id.cast_signed()))));
        tokio::select! {
            status = child.wait() => return Ok(Some(status.context("cannot wait for the command")?)),
            () = interrupted => {}
        }
        descendants::stop().await;
        Ok(None)
    }

    /// `kubectl apply` ends long before the loop that it starts shows, and even before we hear of its CRDs.
    async fn settle(
        &self,
        session: &Session,
        snapshots: &watch::Receiver<Snapshot>,
        thresholds: Thresholds,
    ) -> Result<()> {
        sleep(ARRIVAL_TIME).await;
        session.catch_up().await?;
        let longest = Duration::try_from_secs_f64(thresholds.sustained_seconds * 1.5).unwrap_or(Duration::MAX);
        let _still_busy = timeout(longest.saturating_add(LOOK_TIME), self.calm(snapshots, thresholds)).await;
        Ok(())
    }

    async fn calm(&self, snapshots: &watch::Receiver<Snapshot>, thresholds: Thresholds) {
        let report = || snapshots.borrow().report.clone();
        loop {
            let before = report();
            sleep(LOOK_TIME).await;
            let after = report();
            if !may_be_looping(&before, &after, thresholds.hot_writes_per_second) || self.fail_on.is_met_by(&after) {
                return;
            }
        }
    }
}

/// Whether a controller writes fast, or goes on writing to a busy object.
fn may_be_looping(before: &Report, after: &Report, hot_rate: f64) -> bool {
    let mut new = bumps(after);
    for (writer, count) in bumps(before) {
        new.entry(writer).and_modify(|total| *total = total.saturating_sub(count));
    }
    // An object's rate is an average, which a loop that has just begun has hardly filled.
    let busy = after.counters.busiest.iter().filter(|(_, rate)| *rate >= hot_rate / 8.0);
    let mut writers = busy.map(|((controller, object), _)| (controller.clone(), object.resource.clone()));
    writers.any(|writer| new.get(&writer).is_some_and(|count| *count > 0))
        || new.values().any(|count| *count as f64 >= hot_rate * LOOK_TIME.as_secs_f64())
}

fn bumps(report: &Report) -> BTreeMap<(Controller, Resource), u64> {
    let mut totals = BTreeMap::new();
    for ((controller, resource, _), count) in &report.counters.bumps {
        *totals.entry((controller.clone(), resource.clone())).or_default() += count;
    }
    totals
}

/// Also ends when the terminal is closed, unless we run under `nohup`.
fn interrupted_or_hung_up() -> Result<impl Future<Output = ()>> {
    let interrupted = super::interrupted()?;
    let mut hangup = None;
    if !ignores_hangup() {
        hangup = Some(signal(SignalKind::hangup()).context("cannot listen for signals")?);
    }
    Ok(async move {
        let Some(mut hangup) = hangup else { return interrupted.await };
        tokio::select! {
            () = interrupted => {}
            _ = hangup.recv() => {}
        }
    })
}

/// A child inherits that a signal is ignored. Asking the kernel would take unsafe code.
fn ignores_hangup() -> bool {
    std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().is_ok_and(|status| status.success())
}
