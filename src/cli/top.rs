//! `top`: a look at a cluster, with nothing installed in it.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::{
    flags::{ClusterFlags, OutputFlag, Span, Unasked, WatchFlags},
    session::{self, Session, say},
};
use crate::{outputs::print_report, pipeline::Pipeline};

/// Watch for a moment, then print the findings, and the busiest activities and controllers
///
/// Needs only list and watch, and makes do with the resources that you may read. Ctrl-C prints the report early. Exits
/// 0 whatever it finds, and 2 if it can watch nothing.
#[derive(Args)]
#[command(after_help = "Examples:
  kube-hotloop top -A
  kube-hotloop top -A --sort-by cost
  kubectl hotloop top -n shop --for 5m -o json")]
pub struct Top {
    /// How long to watch; a slow loop needs several of its rounds
    #[arg(long = "for", value_name = "DURATION", default_value = "30s")]
    span: Span,
    /// The order of controllers and findings. cost weighs bytes stored and requests; with bumps, findings go by severity
    #[arg(long, value_enum, value_name = "KEY", default_value = "bumps")]
    sort_by: SortBy,
    #[command(flatten)]
    watch: WatchFlags,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum SortBy {
    Bumps,
    Cost,
}

impl Top {
    pub async fn run(self, cluster: &ClusterFlags) -> Result<ExitCode> {
        let mut settings = self.watch.settings()?;
        session::fit_thresholds(&mut settings, self.span.0);
        let api = session::connect(cluster).await?;
        let scope = self.watch.scope(&settings, cluster.namespace(&api, Unasked::Context));
        session::require_namespace(&api, scope.namespace.as_deref()).await?;
        let pipeline = Pipeline::start(super::new_engine(settings), Vec::new())?;
        let mut session = Session::start(api, scope, pipeline.sink.clone());
        session.ready().await?;

        let interrupted = super::interrupted()?;
        say(&format!("Watching {} for {}{}.", session.coverage(), self.span, cluster.hint_at_all()));
        session.watch_for(self.span.0, interrupted).await?;
        let status = session.last_status().await;
        session::warn_of_trouble(&status);
        let mut report = pipeline.finish()?;
        if status.outage.is_some() || !status.gaps.is_empty() {
            session::mark_blind(&mut report);
        }
        if self.sort_by == SortBy::Cost {
            report.sort_by_cost();
        }
        print_report(&report, self.output.output)?;
        Ok(ExitCode::SUCCESS)
    }
}
