use crate::{
    engine::{
        detectors::message::{self, Describe, Message, Occasion},
        util::latest,
    },
    model::{Name, Pattern, limits::EVIDENCE_WRITES},
};

pub struct Facts {
    /// Of its recent writes, where the audit log tells.
    pub share: Option<f64>,
    /// The managers that own what it applies.
    pub owners: Vec<Name>,
}

impl Describe for Facts {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message::default();
        let object = occasion.object();
        let name = occasion.culprits();
        let mut owners: Vec<String> = self.owners.iter().map(Name::to_string).collect();
        owners.dedup();
        let owners = if owners.is_empty() { "another manager".into() } else { message::list(owners) };
        let pattern = occasion.assessment.pattern;
        let what = match pattern {
            Some(Pattern::Apply) => format!("keeps applying a field that {owners} owns"),
            Some(Pattern::StaleRetry) => "keeps sending a version that is out of date, without reading it again".into(),
            Some(_) => "keeps losing races with other writers".into(),
            None => "keeps getting 409s".into(),
        };
        let share = self.share.map(|share| format!(", {:.0}% of its recent writes", 100.0 * share)).unwrap_or_default();
        message.summary = format!(
            "{} {what}: {}{share}",
            message::subject(&occasion.assessment.culprits),
            occasion.extent("conflict")
        );
        if let Some(attempts) = occasion.state.attempts.get(&occasion.assessment.controller(), object) {
            let latest = latest(&attempts.conflicts().attempts, EVIDENCE_WRITES);
            message.evidence = latest.iter().map(|attempt| attempts.describe(object, attempt)).collect();
        }
        let managers = message.show_managers(object);
        match pattern {
            Some(Pattern::Apply) => message.advise(
                format!(
                    "Nothing that {name} applies is stored. Decide whether it or {owners} owns the field, and remove the field from the \
                     other's configuration; {managers} shows the owners."
                ),
                "apply with force the fields that are yours, and leave out the rest.",
            ),
            Some(Pattern::StaleRetry) => message.advise(
                format!("The refused write never lands, and a restart will not help: see what is missing with {managers}, and roll {name} back if this is new."),
                "read the object again inside the retry, carry on with what each Update returns, or use Patch rather than Update.",
            ),
            _ => message.advise(
                format!("Find the other writers with {managers} and slow the busiest; check that only one copy of {name} is active."),
                "use Patch rather than Update, write only on a real change, and read again before each retry.",
            ),
        }
        message
    }
}
