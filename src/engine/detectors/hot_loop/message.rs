use super::{BACKS_OFF, NEEDLESS, NEVER_RESTS, OUTRUNS_PERIOD, ROLLS_PODS, SATURATED};
use crate::{
    engine::{
        detectors::{
            facts::Effect,
            message::{self, Describe, Message, Occasion},
        },
        object::period::DeclaredPeriod,
        util::cadence::Timing,
    },
    model::{FieldPath, Severity, amounts},
};

pub struct Facts {
    pub effect: Effect,
    pub path: FieldPath,
    pub timing: Timing,
    pub period: Option<DeclaredPeriod>,
}

impl Describe for Facts {
    fn describe(&self, occasion: &Occasion<'_>) -> Message {
        let mut message = Message { evidence: occasion.history_evidence(), ..Message::default() };
        let culprits = message::subject(&occasion.assessment.culprits);
        message.summary =
            format!("{culprits} {}: {}, {}", self.what(occasion), occasion.extent("write"), self.pace(occasion));
        let now = self.what_to_do(occasion, &mut message);
        message.advise(now, self.fix(occasion));
        message
    }
}

impl Facts {
    fn what(&self, occasion: &Occasion<'_>) -> String {
        let path = &self.path;
        match self.effect {
            Effect::Nothing => "stores new versions in which no field differs".into(),
            _ if occasion.reason == BACKS_OFF => {
                format!("rewrites {path} on each retry, and backs off without succeeding")
            }
            Effect::IdleTransition => format!("moves {path} although the condition does not change"),
            Effect::Times => format!("rewrites {path} with nothing new but a time"),
            Effect::Order => format!("rewrites {path} with the same content in another order"),
            Effect::Duplicates | Effect::Growth => format!("adds to {path} on every pass"),
            Effect::Counter => format!("raises {path} on every pass"),
            Effect::EarlierState => format!("keeps moving {path} away from a value and back"),
            Effect::NewValue | Effect::Countdown | Effect::Gauge => {
                format!("writes a new value to {path} on every pass")
            }
        }
    }

    fn pace(&self, occasion: &Occasion<'_>) -> String {
        let pace = message::pace(self.timing.per_second);
        match (occasion.reason, &self.period) {
            (BACKS_OFF, _) => format!("now {} apart", amounts::duration(self.timing.next_gap)),
            (OUTRUNS_PERIOD, Some(period)) => {
                format!("{pace} where {} asks for one every {}", period.field, amounts::duration(period.seconds))
            }
            (SATURATED, _) => format!("{pace} as one busy worker takes its objects in turn"),
            _ => pace,
        }
    }

    fn what_to_do(&self, occasion: &Occasion<'_>, message: &mut Message) -> String {
        let object = occasion.object();
        let culprits = occasion.culprits();
        let is_a_suspicion =
            occasion.assessment.verdict.ruling().is_none_or(|ruling| ruling.severity == Severity::Info);
        match (occasion.reason, self.effect) {
            (ROLLS_PODS, _) => format!("Each write replaces pods. To stop that, {}.", message.pause(occasion, object)),
            (BACKS_OFF, _) => format!(
                "The gaps are those of a reconcile that fails each time. Find the error in the log of {culprits}; a restart only resets the delay."
            ),
            (NEEDLESS, _) if is_a_suspicion => {
                "Nothing is urgent, but each write wakes every watcher of the object.".into()
            }
            (NEVER_RESTS, _) if is_a_suspicion => {
                format!(
                    "This may be a quick timer. The log of {culprits} shows whether each write starts the next pass."
                )
            }
            (_, Effect::Duplicates | Effect::Growth) => format!(
                "The object will grow until etcd refuses it: check its size with {}, and {}.",
                message.show(object),
                message.pause(occasion, object)
            ),
            _ => format!(
                "Read the object with {} and the log of {culprits}. If the load hurts, {} or roll back its last upgrade.",
                message.show(object),
                message.pause(occasion, object)
            ),
        }
    }

    fn fix(&self, occasion: &Occasion<'_>) -> String {
        let fix = match self.effect {
            Effect::Nothing => "leave empty maps, empty lists and null times out of what is applied",
            Effect::IdleTransition => {
                "set conditions with meta.SetStatusCondition, which moves lastTransitionTime only when the status changes"
            }
            Effect::Times => "stamp the time only when something else has changed, and leave it out when comparing",
            Effect::Order => "sort the items before comparing and writing; a map's order is random",
            Effect::Duplicates | Effect::Growth => "look for the entry before appending, and cap the length",
            Effect::Counter => "count passes in a metric, not in the object",
            Effect::EarlierState => "work out the final state first, and write it once at the end of the pass",
            Effect::NewValue | Effect::Countdown | Effect::Gauge => {
                "keep request ids, random salts and other one-off values out of the object, or keep the stored value while it is valid"
            }
        };
        let also = if occasion.reason == BACKS_OFF {
            "Any later write in that reconcile must use the version that this one returns, or be a Patch."
        } else if self.path.starts_with(".status") {
            "Write status with Patch rather than Update, only on a real change, and do not reconcile on status-only events."
        } else {
            "Write only on a real change."
        };
        format!("{fix}. {also}")
    }
}
