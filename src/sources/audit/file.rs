//! Follows the file that an API server writes its audit log to.

use std::{path::PathBuf, thread, time::Duration};

use anyhow::{Result, anyhow};

use super::{Intake, tail::Tail};
use crate::{
    model::SkipReason,
    pipeline::Sink,
    sources::decode::{audit, lines::Piece},
};

const POLL_PAUSE: Duration = Duration::from_millis(200);

pub fn open(path: PathBuf) -> Result<Tail> {
    let name = path.display().to_string();
    let remedy = "give --audit.file the API server's --audit-log-path, and run as a user who may read it";
    let tail = Tail::new(path).map_err(|error| anyhow!("cannot read {name}: {error}; {remedy}"))?;
    if !tail.has_file() {
        tracing::warn!("{name} does not exist; waiting for it");
    }
    Ok(tail)
}

/// Blocks until the sink is closed. A file keeps what we have no room for, so this waits rather than drops.
pub(super) fn follow(mut tail: Tail, intake: &Intake, sink: &Sink) {
    let name = tail.path().display().to_string();
    let mut take = |piece: Piece| {
        if !piece.starts_line || piece.text.trim_ascii().is_empty() {
            return;
        }
        let json = piece.text.find('{').filter(|_| piece.ends_line).map(|start| &piece.text[start..]);
        match json.and_then(audit::decode) {
            Some(entry) => intake.admit(entry).into_iter().for_each(|write| sink.send_blocking(write)),
            None => {
                let reason = if piece.ends_line { SkipReason::Malformed } else { SkipReason::TooLarge };
                intake.skip(reason, || format!("{name}, line {} of those followed", piece.line));
            }
        }
    };
    let mut has_warned = false;
    while !sink.is_closed() {
        let polled = tail.poll(&mut take);
        if tail.take_loss() {
            tracing::warn!("{name} was rotated while we were behind, and what it held is gone or compressed");
            intake.skip(SkipReason::Overload, || format!("{name}, rotated away before it was read"));
        }
        if let (Err(error), false) = (&polled, std::mem::replace(&mut has_warned, polled.is_err())) {
            tracing::warn!("cannot read {name}: {error}; trying on");
        }
        if !matches!(polled, Ok(true)) {
            thread::sleep(POLL_PAUSE);
        }
    }
}
