//! What does a round achieve?

use crate::{
    engine::{
        object::{edit::ValueKind, fingerprint::ValueHash},
        state::history::{FieldChange, FieldHistory},
        util::{most, words},
    },
    model::Pattern,
};

/// States and the values of a program's copies are few.
const MAX_STATES: usize = 4;

/// A number under such a key measures the pass that wrote it, and nothing in the world.
const PASS_MEASURES: [&str; 5] = ["duration", "elapsed", "took", "id", "nonce"];

/// A number this large that moves by this share of itself each time is an id.
const ID_SIZE: f64 = 1e5;
const ID_STEP_SHARE: f64 = 0.15;

/// From the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// A list gains copies of what it has.
    Duplicates,
    Growth,
    Counter,
    Order,
    /// It keeps coming back to a few values.
    EarlierState,
    NewValue,
    Countdown,
    /// A `lastTransitionTime` moves although its condition does not.
    IdleTransition,
    Times,
    Nothing,
    Gauge,
}

impl Effect {
    pub fn of(field: &FieldHistory, changes: &[&FieldChange]) -> Self {
        for (kind, effect) in [
            (ValueKind::Nothing, Self::Nothing),
            (ValueKind::IdleTransition, Self::IdleTransition),
            (ValueKind::Order, Self::Order),
            (ValueKind::RepeatedMember, Self::Duplicates),
        ] {
            if most(changes, |change| change.value.kind == kind) {
                return effect;
            }
        }
        if most(changes, |change| change.value.kind.says_nothing_new()) {
            return Self::Times;
        }
        let states = distinct_values(changes).len();
        let returns = states <= MAX_STATES && states * 2 <= changes.len();
        let steps = steps(changes);
        let rises = steps.iter().filter(|step| **step > 0.0).count();
        let is_numeric = most(changes, |change| change.value.kind == ValueKind::Number || change.to.is_none())
            && changes.iter().any(|change| change.value.kind == ValueKind::Number);
        if !is_numeric {
            let is_a_collection =
                most(changes, |change| matches!(change.value.kind, ValueKind::Members | ValueKind::Keys));
            return if returns {
                Self::EarlierState
            } else if rises == steps.len() && rises > 1 {
                Self::Growth
            } else if is_a_collection && most(&steps, |step| *step != 0.0) {
                Self::Gauge
            } else {
                Self::NewValue
            };
        }
        // A count may start again with each phase, so one fall is allowed.
        if returns && states <= 2 {
            Self::EarlierState
        } else if rises > 1 && rises + 1 >= steps.len() {
            Self::Counter
        } else if rises * 8 <= steps.len() && steps.iter().any(|step| *step < 0.0) {
            Self::Countdown
        } else if is_an_id(field, changes, &steps) {
            Self::NewValue
        } else {
            Self::Gauge
        }
    }

    /// Whether no watcher learns anything from the write, not even that its writer is alive.
    pub fn is_needless(self) -> bool {
        matches!(self, Self::Order | Self::IdleTransition | Self::Nothing)
    }

    pub fn is_the_same_state(self) -> bool {
        self.is_needless() || self == Self::Times
    }

    pub fn pattern(self) -> Pattern {
        match self {
            Self::Duplicates | Self::Growth => Pattern::Growth,
            Self::Counter => Pattern::Counter,
            Self::Order => Pattern::Reorder,
            Self::IdleTransition | Self::Times => Pattern::Timestamps,
            Self::Nothing => Pattern::NoChange,
            Self::EarlierState | Self::NewValue | Self::Countdown | Self::Gauge => Pattern::VolatileValue,
        }
    }
}

pub fn distinct_values(changes: &[&FieldChange]) -> Vec<Option<ValueHash>> {
    let mut values: Vec<_> = changes.iter().map(|change| change.to).collect();
    values.sort_unstable();
    values.dedup();
    values
}

/// How far each change moved the amount. The first is left out: a string's first value had nothing to be compared with.
pub fn steps(changes: &[&FieldChange]) -> Vec<f64> {
    changes.windows(2).skip(1).map(|pair| pair[1].value.amount - pair[0].value.amount).collect()
}

fn is_an_id(field: &FieldHistory, changes: &[&FieldChange], steps: &[f64]) -> bool {
    let size = changes.iter().map(|change| change.value.amount.abs()).sum::<f64>() / changes.len() as f64;
    let step = steps.iter().map(|step| step.abs()).sum::<f64>() / steps.len().max(1) as f64;
    let key = field.path.rsplit('.').next().unwrap_or_default();
    words::has_any(key, &PASS_MEASURES) || (size >= ID_SIZE && step >= ID_STEP_SHARE * size)
}
