//! What the tasks of this source have in common.

use tokio::sync::{Notify, Semaphore, watch};

use super::{api::Api, backoff::LONGEST_WAIT, failure::Failure, status::Status};
use crate::{
    model::{Observation, Resource, WatchEvent, WatchState},
    pipeline::{Sink, now},
};

/// A list is the dearest thing that we ask of the API server.
const LISTS_AT_ONCE: usize = 3;

/// Lists that failed before have a turn of their own: a broken conversion webhook holds one for a minute.
const RETRIED_LISTS_AT_ONCE: usize = 1;

/// Each is a TLS handshake, and after an outage all are due together.
const WATCHES_OPENED_AT_ONCE: usize = 8;

pub struct Shared {
    pub api: Api,
    pub sink: Sink,
    pub status: watch::Sender<Status>,
    pub rediscover: Notify,
    pub lists: Semaphore,
    pub retried_lists: Semaphore,
    pub openings: Semaphore,
}

impl Shared {
    pub fn new(api: Api, sink: Sink) -> Self {
        Self {
            api,
            sink,
            status: watch::Sender::default(),
            rediscover: Notify::new(),
            lists: Semaphore::new(LISTS_AT_ONCE),
            retried_lists: Semaphore::new(RETRIED_LISTS_AT_ONCE),
            openings: Semaphore::new(WATCHES_OPENED_AT_ONCE),
        }
    }

    pub fn outage(&self) -> Option<Failure> {
        self.status.borrow().outage.clone()
    }

    /// One probe asks on behalf of everybody. In case it is the probe that is wrong, the wait is bounded.
    pub async fn end_of_outage(&self) {
        let mut status = self.status.subscribe();
        let _ = tokio::time::timeout(LONGEST_WAIT, status.wait_for(|status| status.outage.is_none())).await;
    }

    pub async fn send_state(&self, resource: &Resource, state: WatchState) {
        self.sink.send(Observation::Watch(WatchEvent { time: now(), resource: resource.clone(), state })).await;
    }
}
