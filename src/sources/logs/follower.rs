//! Reads one container's log for as long as its pod exists.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout},
};

use super::{
    pod::{Pod, Run},
    reader::Reader,
    shared::{Shared, StreamState},
};
use crate::{
    model::{LogOrigin, Name, Observation, SkipReason, Time},
    pipeline::now,
    sources::cluster::{Backoff, Failure, Reply},
};

const BACKOFF: Backoff = Backoff::new(Duration::from_secs(1), Duration::from_secs(30));

/// A connection that lasted this long did not fail, and the next may follow at once.
const STEADY: Duration = Duration::from_secs(10);

/// A framework announces itself as its program starts, within this much of the log.
const HEAD_BYTES: usize = 128 << 10;

/// A record that has had no further line for this long is whole.
const RECORD_TIME: Duration = Duration::from_secs(1);

/// A quiet log and a dead connection look alike. A new connection costs a request, and loses nothing.
const SILENCE: Duration = Duration::from_secs(300);

/// For the last lines of a pod that is gone.
const FAREWELL: Duration = Duration::from_secs(2);

pub struct Follower {
    shared: Arc<Shared>,
    origin: LogOrigin,
    path: String,
    container: Name,
    /// `namespace/pod/container`
    place: String,
    reader: Reader,
    state: StreamState,
    has_connected: bool,
}

impl Follower {
    pub fn new(shared: Arc<Shared>, pod: &Pod, container: &Name, since: Time) -> Self {
        let (namespace, name, origin) = (&pod.metadata.namespace, &pod.metadata.name, pod.origin());
        Self {
            path: format!("/api/v1/namespaces/{namespace}/pods/{name}/log"),
            container: container.clone(),
            place: format!("{namespace}/{name}/{container}"),
            reader: Reader::new(origin.clone(), since, shared.markers.clone()),
            shared,
            origin,
            state: StreamState::Idle,
            has_connected: false,
        }
    }

    /// Ends once the sender of `run` is dropped.
    pub async fn follow(mut self, run: watch::Receiver<Run>) {
        let mut watching = run.clone();
        let gone = async {
            while watching.changed().await.is_ok() {}
            sleep(FAREWELL).await;
        };
        tokio::select! {
            () = self.each_run(run) => {}
            () = gone => {}
        }
        self.flush().await;
        self.set(StreamState::Idle).await;
    }

    async fn each_run(&mut self, mut run: watch::Receiver<Run>) {
        let shared = self.shared.clone();
        loop {
            if shared.streams.available_permits() == 0 {
                tracing::warn!(
                    "the log of {} has to wait: narrow --logs.selector, or raise --logs.max-streams",
                    self.place
                );
                shared.skip(SkipReason::Overload, format!("the log of {}, past --logs.max-streams", self.place)).await;
            }
            let turn = shared.streams.acquire().await;
            self.until_stopped(&mut run).await;
            drop(turn);
            self.flush().await;
            self.set(StreamState::Idle).await;
            if run.changed().await.is_err() {
                return;
            }
        }
    }

    /// Returns when the container has stopped and all of its log was read, or the pod is gone.
    async fn until_stopped(&mut self, run: &mut watch::Receiver<Run>) {
        let mut backoff = BACKOFF;
        // Another pod may take the name of one that is gone.
        while run.has_changed().is_ok() {
            let (Run { restarts, is_running }, began) = (*run.borrow_and_update(), Instant::now());
            let outcome = self.connect(restarts > 0).await;
            if began.elapsed() > STEADY {
                backoff.reset();
            }
            let pause = match outcome {
                Ok(()) if !is_running => return,
                Ok(()) => backoff.next(),
                // The container is between runs, or its log has been cleared away.
                Err(failure) if !is_running && matches!(failure.code(), Some(400 | 404)) => return,
                Err(failure) => {
                    self.fail(&failure).await;
                    sleep(failure.retry_after()).await;
                    backoff.next()
                }
            };
            let _ = timeout(pause, run.changed()).await;
        }
    }

    /// The container may have restarted since we last read it, with lines of the run before still unread. They are
    /// asked for after the new run, so that no restart can come between the two, and are read first.
    async fn connect(&mut self, has_restarted: bool) -> Result<(), Failure> {
        let current = self.request_since("follow").await?;
        if !self.has_connected {
            self.read_head().await?;
        }
        if std::mem::replace(&mut self.has_connected, true) || has_restarted {
            match self.request_since("previous").await {
                Ok(previous) => self.read(previous).await?,
                Err(failure) if matches!(failure.code(), Some(400 | 404)) => {}
                Err(failure) => return Err(failure),
            }
        }
        self.read(current).await
    }

    /// An idle controller may log nothing more for days, so only its first lines tell whether that means no errors.
    async fn read_head(&mut self) -> Result<(), Failure> {
        let mut reply = self.request(&[("limitBytes", &HEAD_BYTES.to_string())]).await?;
        let mut head = Vec::new();
        while head.len() < HEAD_BYTES
            && let Some(chunk) = reply.prompt_chunk().await?
        {
            head.extend_from_slice(&chunk);
        }
        self.reader.sample(&head);
        Ok(())
    }

    async fn request_since(&self, flag: &str) -> Result<Reply, Failure> {
        self.request(&[("sinceTime", &self.reader.since()), (flag, "true")]).await
    }

    async fn request(&self, parameters: &[(&str, &str)]) -> Result<Reply, Failure> {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("container", &*self.container), ("timestamps", "true")])
            .extend_pairs(parameters)
            .finish();
        self.shared.api.get(&format!("{}?{query}", self.path)).await
    }

    async fn read(&mut self, mut reply: Reply) -> Result<(), Failure> {
        self.reader.begin();
        self.set_open().await;
        loop {
            let chunk = match timeout(RECORD_TIME, reply.chunk()).await {
                Ok(chunk) => chunk?,
                Err(_) => {
                    self.flush().await;
                    timeout(SILENCE, reply.chunk()).await.unwrap_or(Ok(None))?
                }
            };
            let Some(chunk) = chunk else { break };
            let mut bytes = &chunk[..];
            while let Some(record) = self.reader.next(&mut bytes) {
                self.set_open().await;
                self.shared.sink.send(Observation::Log(Box::new(record))).await;
            }
            self.set_open().await;
        }
        self.flush().await;
        Ok(())
    }

    async fn flush(&mut self) {
        let record = self.reader.flush();
        if matches!(self.state, StreamState::Measured | StreamState::Unrecognized) {
            self.set_open().await;
        }
        if let Some(record) = record {
            self.shared.sink.send(Observation::Log(Box::new(record))).await;
        }
    }

    async fn fail(&mut self, failure: &Failure) {
        if self.state != StreamState::Failing {
            let remedy = match failure.code() {
                Some(403) => "grant get on pods/log (chart value logs.controllers or logs.namespaces)",
                _ => "trying on",
            };
            tracing::warn!("cannot read the log of {}: {failure}; {remedy}", self.place);
        }
        self.set(StreamState::Failing).await;
    }

    async fn set_open(&mut self) {
        let state = if self.reader.is_recognized() { StreamState::Measured } else { StreamState::Unrecognized };
        let is_new = self.state != state;
        self.set(state).await;
        let error_lines = self.reader.take_unread_errors();
        if state == StreamState::Unrecognized && (is_new || error_lines > 0) {
            let origin = self.origin.clone();
            self.shared.sink.send(Observation::UnrecognizedLog { time: now(), origin, error_lines }).await;
        }
    }

    async fn set(&mut self, state: StreamState) {
        let before = std::mem::replace(&mut self.state, state);
        if before != state {
            self.shared.change_stream(&self.origin, before, state).await;
        }
    }
}
