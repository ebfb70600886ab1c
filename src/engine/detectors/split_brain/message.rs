use crate::{
    engine::detectors::message::{Describe, Message, Occasion},
    model::{Name, ObjectRef, Time, Write, shell},
};

pub struct Facts {
    pub pod: Name,
    pub leader: Name,
    /// It held the lock before the leader did.
    pub was_deposed: bool,
    pub latest: Vec<(Time, ObjectRef)>,
}

impl Describe for Facts {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message::default();
        let Self { pod, leader, .. } = self;
        let standing = if self.was_deposed { "has lost the lock" } else { "does not hold the lock" };
        let resource = self.latest.last().map_or("objects", |(_, object)| &object.resource);
        message.summary = format!(
            "Pod {pod} of {} {standing}, and keeps writing the same {resource} as its leader {leader}: {}",
            occasion.culprits(),
            occasion.extent("write")
        );
        for (time, object) in &self.latest {
            let Some(writer) = occasion.assessment.culprits.first().cloned() else { break };
            let note = Some(format!("by pod {pod}"));
            message.evidence.push(Write {
                time: *time,
                writer,
                object: object.clone(),
                change: None,
                note,
                fields: Vec::new(),
            });
        }
        let delete = message.kubectl_in(&occasion.object().namespace, &format!("delete pod {}", shell::quote(pod)));
        message.advise(
            format!("Save the pod's log, then run {delete}, and check what the two have written meanwhile."),
            "start every writer only once the lock is held, and exit at once when it is lost, without waiting for cleanup.",
        );
        message
    }
}
