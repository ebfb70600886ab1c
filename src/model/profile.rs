//! What shape cannot tell about a well-known program. `docs/profiles.md` describes the form.

use std::sync::LazyLock;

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
    /// These rows apply to every log, since a framework has no name of its own.
    pub logs: Vec<LogRow>,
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

/// What some words in a log mean. A row has one of `failed`, `running` and `silent`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LogRow {
    /// A record with any of these tells of a failed reconcile, if it also passes the next three.
    pub failed: Vec<String>,
    /// A regular expression for the record's message. Without it or `line`, the words must be in the message.
    pub message: Option<String>,
    /// A regular expression for the record as it was written.
    pub line: Option<String>,
    pub unless: Vec<String>,
    /// A record with any of these shows that the log would tell of a failure.
    pub running: Vec<String>,
    /// A record with any of these shows that it may not, whatever `running` found.
    pub silent: Vec<String>,
    pub source: String,
}

/// The name and the text of each file in `profiles/`.
pub const PROFILE_FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/profiles.rs"));

static BUILT_IN: LazyLock<Vec<Profile>> = LazyLock::new(|| {
    let mut profiles = Vec::new();
    for (name, text) in PROFILE_FILES {
        profiles.push(serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("profiles/{name}.yaml: {error}")));
    }
    profiles
});

/// The files in `profiles/`, in the order of their names. They are parsed once.
pub fn built_in_profiles() -> Vec<Profile> {
    BUILT_IN.clone()
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn every_file_is_a_profile_of_its_own() {
        let mut names = Vec::from_iter(built_in_profiles().into_iter().map(|profile| profile.name));
        names.sort();
        names.dedup();
        assert_eq!(names.len(), PROFILE_FILES.len());
    }

    #[test]
    fn every_built_in_row_has_a_source() {
        for (name, text) in PROFILE_FILES {
            let profile: serde_json::Map<String, Value> = serde_saphyr::from_str(text).unwrap();
            for row in profile.values().filter_map(Value::as_array).flatten().filter(|row| row.is_object()) {
                assert!(row["source"].as_str().is_some_and(|source| !source.is_empty()), "{name}.yaml: {row}");
            }
        }
    }
}
