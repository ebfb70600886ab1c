use super::{HOT, POLITE, WIDESPREAD};
use crate::{
    engine::{
        detectors::message::{self, Describe, Message, Occasion},
        state::attempts::FailureCause,
        util::latest,
    },
    model::{Refusal, Source, Time, Write, limits::EVIDENCE_WRITES},
};

pub struct Facts {
    pub source: Source,
    pub cause: FailureCause,
    pub per_second: f64,
    pub latest: Vec<Time>,
}

impl Describe for Facts {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message::default();
        let pace = if occasion.reason == HOT {
            format!(", {} with no back-off", message::pace(self.per_second))
        } else {
            String::new()
        };
        message.summary = format!(
            "{} {}: {}{pace}",
            message::subject(&occasion.assessment.culprits),
            self.what(),
            occasion.extent("time")
        );
        let note = match (self.source, self.cause.refusal) {
            (Source::Audit, Some(refusal)) => format!("refused: {refusal}"),
            (Source::Events, _) => "Warning Event".into(),
            _ => "reconcile failed".into(),
        };
        for time in latest(&self.latest, EVIDENCE_WRITES) {
            let Some(writer) = occasion.assessment.culprits.first().cloned() else { break };
            let object = occasion.object().clone();
            message.evidence.push(Write {
                time: *time,
                writer,
                object,
                change: None,
                note: Some(note.clone()),
                fields: Vec::new(),
            });
        }
        let name = occasion.culprits();
        let step = self.what_to_do(occasion, &mut message);
        let now = match occasion.reason {
            POLITE => format!("{name} retries at a polite pace, so this is likely for the object's owner. {step}"),
            WIDESPREAD => format!(
                "Most of its objects fail, so look for what they share: its credentials, its configuration or a service that it needs. {step}"
            ),
            _ => format!("{step} Until then the object does not reach the state asked for."),
        };
        message.advise(now, "put an error that retrying cannot cure in a condition and stop (reconcile.TerminalError), and back off on the others.");
        message
    }
}

impl Facts {
    fn what(&self) -> String {
        let reason = self.cause.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        match (&self.cause.request, self.cause.refusal) {
            (Some((verb, collection)), Some(refusal)) => {
                format!("keeps being refused when it tries to {verb} {} ({refusal})", collection.resource)
            }
            (None, Some(refusal)) => {
                format!("keeps failing to reconcile the object, since a request is refused ({refusal})")
            }
            _ if self.source == Source::Events => format!("keeps raising Warning Events about the object{reason}"),
            _ => "keeps failing to reconcile the object".into(),
        }
    }

    fn what_to_do(&self, occasion: &Occasion<'_>, message: &mut Message) -> String {
        let name = occasion.culprits();
        match self.cause.refusal {
            Some(Refusal::NotPermitted) => match &self.cause.request {
                Some((verb, collection)) => format!("Its role lacks the verb {verb} on {}: add that, or turn off the feature that needs it.", collection.resource),
                None => format!("The role of {name} does not allow the request; its log has the refusal's text."),
            },
            Some(Refusal::Invalid) => format!("The write is invalid, often because a field is immutable; the log of {name} names the field."),
            Some(Refusal::TooLarge) => "The object has grown too large for etcd, which takes 1.5 MiB by default: split it, or have less listed in it.".into(),
            Some(Refusal::Quota) => format!("Raise the quota or ask for less; {} shows it.", message.kubectl_in(&occasion.object().namespace, "describe resourcequota")),
            Some(Refusal::Policy) => format!("An admission policy denies the write; the log of {name} says which."),
            Some(Refusal::Throttled) => "The API server is throttling it, and each retry adds to the load.".into(),
            Some(_) => format!("The API server or an admission webhook is failing; the log of {name} has the refusal's text."),
            None if self.source == Source::Events => format!("Read the Events with {}, and fix what they name.", message.kubectl("describe", occasion.object(), "")),
            None => format!("Read the error in the log of {name}, and fix what it names."),
        }
    }
}
