use crate::{
    engine::detectors::message::{self, Describe, Message, Occasion},
    model::Name,
};

pub struct Facts {
    pub condition: Name,
    /// Of its latest outage.
    pub reason: Option<String>,
}

impl Describe for Facts {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message { evidence: occasion.history_evidence(), ..Message::default() };
        let condition = &self.condition;
        let reason = self.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        message.summary = format!(
            "{} keeps flipping {condition} between True and False{reason} with no change to the spec: {}",
            message::subject(&occasion.assessment.culprits),
            occasion.extent("flip")
        );
        let describe = message.kubectl("describe", occasion.object(), "");
        message.advise(
            format!(
                "Read the condition's reason and the Events with {describe}, and check whatever {} probes for it; \
                 alerts and rollouts that wait on {condition} flap with it.",
                occasion.culprits()
            ),
            "report a failure only once it has lasted, and keep the last status while a check is under way.",
        );
        message
    }
}
