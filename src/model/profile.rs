//! What shape cannot tell about a well-known program. `docs/profiles.md` describes the form.

use serde::Deserialize;

use super::Glob;

/// Each row's `source` says where in that project the fact comes from.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Profile {
    pub name: String,
    /// The names that its programs are reported under. The rows below apply to these.
    pub controllers: Vec<Glob>,
    pub managers: Vec<ManagerName>,
    pub timers: Vec<HealthyTimer>,
    /// Fields that say what happens elsewhere, and so change as often as the world does.
    pub reports: Vec<FieldRow>,
    /// Fields that it takes turns on with another known writer by design.
    pub shared: Vec<FieldRow>,
    /// Conditions that say what is going on, rather than whether all is well.
    pub conditions: Vec<ConditionRow>,
    /// Warning Events that are no failed reconcile.
    pub warnings: Vec<WarningRow>,
    pub pause: Vec<PauseRow>,
}

/// Field managers that are one program.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ManagerName {
    pub manager: Glob,
    pub controller: String,
    /// The manager is made for each object, so it does not become the `reconciler`.
    #[serde(default)]
    pub per_object: bool,
    #[serde(default)]
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct HealthyTimer {
    pub resource: Glob,
    /// Matches a field or anything below it.
    pub field: Glob,
    /// The shortest period that is healthy.
    pub every_seconds: f64,
    #[serde(default)]
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldRow {
    pub resource: Glob,
    /// Matches a field or anything below it.
    pub field: Glob,
    #[serde(default)]
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConditionRow {
    pub resource: Glob,
    #[serde(rename = "type")]
    pub condition: Glob,
    #[serde(default)]
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WarningRow {
    pub reason: Glob,
    #[serde(default)]
    pub source: String,
}

/// How to make the program leave one object alone: `kubectl -n NAMESPACE {verb} RESOURCE/NAME {arguments}`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PauseRow {
    pub resource: Glob,
    /// `annotate`, `label` or `patch`.
    pub verb: String,
    /// As they are typed into a shell.
    pub arguments: String,
    #[serde(default)]
    pub source: String,
}

/// The files in `profiles/`.
pub fn built_in_profiles() -> Vec<Profile> {
    Vec::new()
}
