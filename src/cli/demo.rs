//! `demo`: built-in recordings through the engine and the web server, with no cluster.

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use clap::Args;

use super::flags::OutputFlag;
use crate::{
    engine::Engine,
    model::{Settings, Time},
    net::Address,
    outputs::web,
    pipeline::{self, Pipeline, Sink},
    sources::demo::Demo,
};

/// How late an observation may reach the engine.
const STEP: Duration = Duration::from_millis(100);

/// See it work without a cluster
///
/// Plays recordings of seven incidents and of healthy traffic through the real engine, prints the findings, and serves
/// the page and /metrics until you stop it.
#[derive(Args)]
#[command(after_help = "Examples:
  kube-hotloop demo
  kube-hotloop demo --web.listen-address 127.0.0.1:8080")]
pub struct DemoCommand {
    /// Where to serve the page and /metrics
    #[arg(long = "web.listen-address", default_value = "127.0.0.1:19409", value_name = "ADDRESS")]
    listen_address: Address,
    #[command(flatten)]
    output: OutputFlag,
}

impl DemoCommand {
    pub fn run(self) -> Result<ExitCode> {
        super::block_on(async {
            let options = web::Options {
                listen_address: self.listen_address,
                config_file: None,
                disable_report: false,
                demo: true,
            };
            let server = web::Server::bind(options)?;
            let now = pipeline::now();
            let (mut demo, mut engine) = (Demo::new(now)?, super::new_engine(Settings::default()));
            let start = demo.start();
            fast_forward(&mut demo, &mut engine, start, now);
            let interrupted = super::interrupted()?;
            // A reader that has had enough of the findings may still want the page.
            super::print_report_and_go_on(&engine.report(), self.output.output)?;
            let _ = writeln!(
                io::stderr(),
                "\nThis is a demo: the incidents are recordings, and no cluster is being watched.\n\
                 Open http://{}/ for their timelines, or scrape /metrics there. Ctrl-C ends it.",
                server.local_addr()
            );
            let pipeline = Pipeline::start(engine, Vec::new())?;
            tokio::select! {
                () = server.run(pipeline.snapshots) => {}
                () = play(demo, pipeline.sink) => {}
                () = interrupted => {}
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}

/// The slowest of the incidents takes many minutes to show, so their past is played at once.
fn fast_forward(demo: &mut Demo, engine: &mut Engine, mut time: Time, until: Time) {
    while time < until {
        time = time.plus_seconds(1.0).min(until);
        while let Some(observation) = demo.next_until(time) {
            engine.observe(observation);
        }
        engine.tick(time);
    }
}

async fn play(mut demo: Demo, sink: Sink) {
    loop {
        while let Some(observation) = demo.next_until(pipeline::now()) {
            sink.send(observation).await;
        }
        tokio::time::sleep(STEP).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Kind, Report};

    /// Longer than the longest round, so every recording is joined to itself.
    const MINUTES: u32 = 35;

    fn bumps(report: &Report) -> u64 {
        report.controllers.iter().filter_map(|row| row.bumps).sum()
    }

    #[test]
    fn through_the_repeats_the_seven_incidents_stay_and_nothing_else_is_found() {
        let mut now = Time::parse("2031-12-31T23:58:00Z").unwrap();
        let (mut demo, mut engine) = (Demo::new(now).unwrap(), crate::cli::new_engine(Settings::default()));
        let (mut played, mut counted) = (demo.start(), 0);
        for minute in 0..=MINUTES {
            fast_forward(&mut demo, &mut engine, played, now);
            (played, now) = (now, now.plus_seconds(60.0));
            let report = engine.report();
            let incidents = report.findings.iter().filter(|finding| finding.superseded_by.is_none());
            let mut found: Vec<_> = incidents.map(|each| (&*each.object.name, each.kind, each.active)).collect();
            found.sort_unstable();
            let expected = [
                ("cluster-api", Kind::FieldFight, true),
                ("network", Kind::DegradedByConflict, true),
                ("target", Kind::ConflictLoop, true),
                ("tls", Kind::ReadStorm, true),
                ("virt-operator-lock", Kind::StuckLock, true),
                ("web", Kind::FieldFight, true),
                ("worker-0", Kind::HotLoop, true),
            ];
            assert_eq!(found, expected, "after {minute} min");
            let mut evidence = report.findings.iter().flat_map(|finding| &finding.evidence);
            assert_eq!(evidence.find(|write| write.writer.controller.is_unknown()), None, "after {minute} min");
            assert!(bumps(&report) > counted + 300, "after {minute} min");
            counted = bumps(&report);
        }
    }
}
