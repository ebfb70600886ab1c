//! Where a watcher's news goes.

use bytes::Bytes;
use tokio::sync::mpsc;

use super::{shared::Shared, status::Phase};
use crate::{
    model::{Action, ObjectEvent, Observation, RawObject, Resource, SkipReason, Skipped, Source, WatchState},
    pipeline::now,
};

pub enum Update {
    Object(Action, Bytes),
    /// With the resource and the object's name.
    Skipped(SkipReason, String),
    State(WatchState),
    Phase(Phase),
    /// Writes were missed for good.
    Gap,
}

pub enum Output {
    /// The engine and the shared `Status`.
    Engine,
    Subscriber(mpsc::Sender<Update>),
}

impl Output {
    /// The watcher waits for the subscriber, so no objects pile up between them.
    pub fn channel() -> (Self, mpsc::Receiver<Update>) {
        let (sender, receiver) = mpsc::channel(1);
        (Self::Subscriber(sender), receiver)
    }

    pub async fn send(&self, shared: &Shared, resource: &Resource, update: Update) {
        if let Self::Subscriber(subscriber) = self {
            // A subscriber that has gone is about to stop the watcher.
            let _ = subscriber.send(update).await;
            return;
        }
        match update {
            Update::Object(action, object) => {
                let object = RawObject(object);
                let event = ObjectEvent { time: now(), resource: resource.clone(), action, object, line: None };
                shared.sink.send(Observation::Object(event)).await;
            }
            Update::Skipped(reason, place) => {
                let source = if resource.is_events() { Source::Events } else { Source::Watch };
                shared.sink.send(Observation::Skipped(Skipped { source, reason, count: 1, place })).await;
            }
            Update::State(state) => shared.send_state(resource, state).await,
            Update::Phase(phase) => shared.status.send_modify(|status| {
                status.resources.get_or_insert_default().insert(resource.clone(), phase);
            }),
            Update::Gap => {
                shared.status.send_if_modified(|status| status.gaps.insert(resource.clone()));
            }
        }
    }
}
