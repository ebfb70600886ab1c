use crate::{
    engine::{
        detectors::message::{self, Describe, Message, Occasion},
        state::degradations::Episode,
        util::latest,
    },
    model::{Change, FieldEdit, Name, ObjectRef, Time, Write, amounts, limits::EVIDENCE_WRITES},
};

pub struct Facts {
    pub condition: Name,
    pub bad_status: &'static str,
    pub refused: Option<ObjectRef>,
    /// Of the latest episode.
    pub seconds: f64,
}

impl Describe for Facts {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message::default();
        let condition = &self.condition;
        let on = self
            .refused
            .as_ref()
            .map(|refused| format!(" on {}/{}", refused.resource, refused.name))
            .unwrap_or_default();
        let lasted = amounts::duration(self.seconds);
        let extent = if occasion.run.count <= 1 {
            format!("once, for {lasted}")
        } else {
            format!("{}, the last time for {lasted}", occasion.extent("time"))
        };
        let culprit = message::subject(&occasion.assessment.culprits);
        message.summary = format!("{culprit} reports {condition}={} because of a 409{on}: {extent}", self.bad_status);
        let episodes = occasion.state.degradations.0.get(occasion.object());
        for episode in latest(episodes.map_or(&[], |episodes| episodes), EVIDENCE_WRITES / 2) {
            message.evidence.push(write(occasion, episode, episode.began, true));
            message.evidence.extend(episode.ended.map(|ended| write(occasion, episode, ended, false)));
        }
        let describe = message.kubectl("describe", occasion.object(), "");
        message.advise(
            format!("A lost race is no outage: if {condition} clears by itself, make alerts on it wait a few minutes. Check with {describe}."),
            "on a conflict, read again and retry (retry.RetryOnConflict), or use Patch rather than Update, and set the condition only \
             when retries keep failing.",
        );
        message
    }
}

fn write(occasion: &Occasion<'_>, episode: &Episode, time: Time, is_bad: bool) -> Write {
    let bad = episode.bad_status;
    let good = if bad == "True" { "False" } else { "True" };
    let (from, to, note) = if is_bad { (good, bad, "the message is a 409") } else { (bad, good, "the 409 is gone") };
    Write {
        time,
        writer: occasion.state.identity.current(&episode.writer, occasion.object()),
        object: occasion.object().clone(),
        change: Some(Change::Content),
        note: Some(note.into()),
        fields: vec![FieldEdit { field: episode.field.clone(), from: Some(from.into()), to: Some(to.into()) }],
    }
}
