//! Asks the API server whether it is there. An open watch cannot tell: with etcd dead or the network cut, it is only quiet.

use std::{convert::Infallible, time::Duration};

use super::{
    failure::{Cause, Failure},
    shared::Shared,
};

/// A fifth of what the kubelet asks of the same path.
const PAUSE: Duration = Duration::from_secs(5);

/// The server gives its own check of etcd 2 s.
const ANSWER_TIME: Duration = Duration::from_secs(10);

const ANSWER_BYTES: usize = 64 << 10;

pub async fn probe(shared: &Shared) -> Infallible {
    loop {
        let pause = PAUSE + ask(shared).await;
        tokio::time::sleep(pause.mul_f64(1.0 + fastrand::f64() / 10.0)).await;
    }
}

/// Brings `Status::outage` up to date. Returns how long the server wants to be left alone.
pub async fn ask(shared: &Shared) -> Duration {
    let failure = match shared.api.get_with("/readyz", &[], ANSWER_TIME).await {
        // Read to the end, so that the connection is used again.
        Ok(mut reply) => reply.bytes(ANSWER_BYTES).await.map(|_| None).unwrap_or_default(),
        Err(failure) => Some(failure),
    };
    let retry_after = failure.as_ref().map(Failure::retry_after).unwrap_or_default();
    let outage = failure.filter(is_outage);
    let was_out = shared.status.borrow().outage.is_some();
    match &outage {
        Some(failure) if !was_out => tracing::warn!("{:#}; retrying", shared.api.explain(failure)),
        None if was_out => tracing::info!("the API server answers again"),
        _ => {}
    }
    if was_out || outage.is_some() {
        shared.status.send_modify(|status| status.outage = outage);
    }
    retry_after
}

/// A server that is draining fails this path and still serves, and a proxy may not pass it on at all.
fn is_outage(failure: &Failure) -> bool {
    match failure {
        Failure::Status { code, cause, .. } => matches!(code, 401 | 502..=504) || *cause == Some(Cause::Storage),
        _ => true,
    }
}
