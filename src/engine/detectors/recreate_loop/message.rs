use crate::{
    engine::{
        detectors::message::{self, Describe, Message, Occasion},
        state::recreations::{Ending, Incarnation, Member},
    },
    model::{Change, Controller, Name, ObjectRef, Party, Time, Write},
};

pub struct Replacement {
    pub member: Member,
    pub creator: Party,
    /// Only the audit log names it.
    pub deleter: Option<Party>,
    pub incarnations: Vec<Incarnation>,
    pub keeps_its_name: bool,
    pub webhooks: Vec<Name>,
}

pub struct Backlog {
    pub member: Member,
    pub creator: Party,
    pub names: Vec<(Time, Name)>,
    pub piles_up: bool,
    pub is_disowned: bool,
    pub failure_reason: Option<Name>,
    pub webhooks: Vec<Name>,
}

impl Describe for Replacement {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message::default();
        let creator = message::party(&self.creator);
        let what =
            if self.keeps_its_name { "the object".into() } else { format!("one of {}", self.member.object.resource) };
        let again = if self.keeps_its_name { "again" } else { "again under a new name" };
        let last = self.incarnations.last();
        let once_done =
            if last.is_some_and(|last| last.ending == Ending::Finished) { " once it has finished" } else { "" };
        let sentence = match &self.deleter {
            Some(deleter) if deleter.controller == self.creator.controller => {
                format!("{creator} keeps deleting {what}{once_done} and creating it {again}")
            }
            Some(deleter) => format!("{deleter} keeps deleting {what}{once_done}, and {creator} creates it {again}"),
            None => format!("Something keeps deleting {what}{once_done}, and {creator} creates it {again}"),
        };
        message.summary = format!("{sentence}: {}{}", occasion.extent("time"), mutations(&self.webhooks));
        let deleter = self.deleter.clone().unwrap_or_else(|| Controller::unknown().into());
        for one in &self.incarnations {
            message.evidence.push(write(one.created, &self.creator, &self.member, &one.name, Change::Created));
            message.evidence.push(write(one.deleted, &deleter, &self.member, &one.name, Change::Deleted));
        }

        let events = message.kubectl_in(&self.member.object.namespace, "get events --sort-by=.lastTimestamp");
        let unnamed = if self.deleter.is_none() {
            " A deletion leaves no trace in the object: the audit log names who deletes it."
        } else {
            ""
        };
        if last.is_some_and(|last| last.is_orphan) {
            message.advise(
                format!("Its owner reference points at nothing, so the garbage collector deletes it; {events} may show OwnerRefInvalidNamespace."),
                "an owner must exist, in the same namespace or at cluster scope.",
            );
        } else if last.is_some_and(|last| last.has_ttl && last.ending == Ending::Finished) {
            message.advise(
                format!("It asks to be removed once it has finished, and {creator} then misses it. Remove ttlSecondsAfterFinished from its manifest; {events} shows the runs."),
                "record that the work is done somewhere that outlives the object.",
            );
        } else if self.member.creator.is_built_in() {
            message.advise(
                format!("Kubernetes only replaces what something else removes. Look for an eviction or a cleanup with {events}, and exempt this workload from it.{unnamed}"),
                "do not delete what an owner will create again; change the owner.",
            );
        } else {
            let pause = message.pause(occasion, self.member.ancestors.first().unwrap_or(&self.member.object));
            message.advise(
                format!("Look for the reason in the log of {creator} and with {events}; if it does harm, {pause}.{unnamed}"),
                "compare only the fields that you set, since the server and its webhooks add more, and Patch the object rather than replace it.",
            );
        }
        message
    }
}

impl Describe for Backlog {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message::default();
        let creator = message::subject(std::slice::from_ref(&self.creator));
        let resource = &self.member.object.resource;
        let fate = match &self.failure_reason {
            _ if !self.piles_up => "on a timer, with no change that asks for them".into(),
            Some(reason) => format!("that fail with {reason} and pile up"),
            None if self.is_disowned => "that it does not recognise as its own, and they pile up".into(),
            None => "that pile up".into(),
        };
        message.summary = format!(
            "{creator} keeps creating {resource} {fate}: {}{}",
            occasion.extent("object"),
            mutations(&self.webhooks)
        );
        for (time, name) in &self.names {
            message.evidence.push(write(*time, &self.creator, &self.member, name, Change::Created));
        }
        let describe = message.kubectl("describe", &self.member.object, "");
        let collection = ObjectRef { name: Name::default(), ..self.member.object.clone() };
        let list = message.kubectl("get", &collection, "--sort-by=.metadata.creationTimestamp");
        let now = if !self.piles_up {
            format!("If nothing is meant to change that often, find what differs with {describe}; {list} lists them.")
        } else if self.is_disowned {
            format!(
                "Something may change each new object so that its owner takes it for another's: compare {describe} with the owner's \
                 template, and exempt it from that. Then delete the surplus; {list} lists them."
            )
        } else {
            format!(
                "The objects fill etcd. Find out why none is enough with {describe}, fix that, then delete the surplus; {list} lists them."
            )
        };
        message.advise(
            now,
            "look for an existing object before creating another, back off, and delete those that failed.",
        );
        message
    }
}

fn mutations(webhooks: &[Name]) -> String {
    if webhooks.is_empty() {
        return String::new();
    }
    format!(
        "; the admission webhook {} changes each new one",
        message::list(webhooks.iter().map(Name::to_string).collect())
    )
}

fn write(time: Time, writer: &Party, like: &Member, name: &Name, change: Change) -> Write {
    let object = ObjectRef { name: name.clone(), ..like.object.clone() };
    Write { time, writer: writer.clone(), object, change: Some(change), note: None, fields: Vec::new() }
}
