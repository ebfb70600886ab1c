//! One incident, as people and programs read it.

use serde::Serialize;

use super::{
    ActivityAction, Change, Controller, Cost, FieldPath, Name, ObjectRef, Party, ReasonWord, Time, spelled_enum,
};

spelled_enum!(Kind {
    HotLoop = "hot_loop",
    FieldFight = "field_fight",
    RecreateLoop = "recreate_loop",
    ConditionFlap = "condition_flap",
    DegradedByConflict = "degraded_by_conflict",
    ConflictLoop = "conflict_loop",
    ErrorLoop = "error_loop",
    NoopWrites = "noop_writes",
    StuckLock = "stuck_lock",
    LeaderFlap = "leader_flap",
    WriteStorm = "write_storm",
    ReadStorm = "read_storm",
    SplitBrain = "split_brain",
});

spelled_enum!(Pattern {
    Timestamps = "timestamps",
    VolatileValue = "volatile_value",
    Reorder = "reorder",
    Growth = "growth",
    Counter = "counter",
    NoChange = "no_change",
    Backoff = "backoff",
    Rivals = "rivals",
    OneName = "one_name",
    SameName = "same_name",
    GeneratedName = "generated_name",
    PileUp = "pile_up",
    StaleRetry = "stale_retry",
    Contention = "contention",
    Apply = "apply",
    DeadHolder = "dead_holder",
    NotRenewed = "not_renewed",
    Hot = "hot",
    Refused = "refused",
    Widespread = "widespread",
    Revisions = "revisions",
    Objects = "objects",
    Events = "events",
    Get = "get",
    List = "list",
    Rewatch = "rewatch",
});

spelled_enum!(
    /// As a number, the value of `hotloop_finding_severity`.
    Severity {
        Info = "info",
        Warning = "warning",
        Critical = "critical",
    }
);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub id: String,
    pub kind: Kind,
    pub pattern: Option<Pattern>,
    pub severity: Severity,
    pub active: bool,
    /// With many objects, the name and the namespace are empty where they differ.
    pub object: ObjectRef,
    pub objects: usize,
    /// A few of the objects, when there are many.
    pub examples: Vec<ObjectRef>,
    pub fields: Vec<FieldPath>,
    /// The leading culprit when the finding first warned. It holds still, as an alert's label must.
    pub controller: Controller,
    pub culprits: Vec<Party>,
    pub victims: Vec<Party>,
    pub first_seen: Time,
    /// `first_seen`, unless it was resolved and has come back: then when it came back.
    #[serde(skip)]
    pub running_since: Time,
    pub detected_at: Time,
    pub last_seen: Time,
    pub summary: String,
    /// What the person on call can do now, then what the author must change. Commands stand in backticks.
    pub advice: String,
    /// The last few writes, oldest first.
    pub evidence: Vec<Write>,
    pub superseded_by: Option<String>,
    /// The rule that fired.
    pub reason: ReasonWord,
    pub cost: Cost,
    /// From the root to the victims, at most `limits::CHAIN_STEPS`.
    pub chain: Vec<ChainStep>,
    /// Its objects, at most `limits::FINDING_MEMBERS`.
    pub members: Vec<ObjectRef>,
    /// The namespaces of all its objects, at most `limits::FINDING_NAMESPACES`.
    pub namespaces: Vec<Name>,
    /// The commands that stand in `advice`. Only these may be offered for copying: other text can hold backticks too.
    pub commands: Vec<String>,
    /// `advice` in its two parts, for outputs that show them apart.
    #[serde(skip)]
    pub advice_parts: Advice,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Advice {
    /// What the person on call can do now.
    pub now: String,
    /// What the controller's author must change. It begins in lower case.
    pub for_the_author: String,
}

/// One activity in the chain of cause and effect behind a finding.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ChainStep {
    #[serde(flatten)]
    pub party: Party,
    pub action: ActivityAction,
    pub object: ObjectRef,
    pub fields: Vec<FieldPath>,
    /// False for a step that only reacts.
    pub is_cause: bool,
}

impl Finding {
    /// Whether `object` is the finding's own, or one of its many as far as it names them.
    pub fn concerns(&self, object: &ObjectRef) -> bool {
        self.object == *object
            || self.examples.contains(object)
            || self.members.contains(object)
            || self.evidence.iter().any(|write| write.object == *object)
    }
}

/// One write, or one attempt at it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Write {
    pub time: Time,
    #[serde(flatten)]
    pub writer: Party,
    pub object: ObjectRef,
    /// `None` if nothing was stored.
    pub change: Option<Change>,
    /// What happened, where the fields do not say it: `409 stale`, `reconcile failed`.
    pub note: Option<String>,
    pub fields: Vec<FieldEdit>,
}

/// Values are numbers, booleans, times, a condition's status and reason, or a letter that stands for a private value.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FieldEdit {
    pub field: FieldPath,
    /// `None` if the field was absent.
    pub from: Option<String>,
    /// `None` if the field was removed.
    pub to: Option<String>,
}
