//! What the config file can set.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

use super::{Kind, Profile, Resource};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    #[serde(deserialize_with = "blank_as_default")]
    pub resources: ResourceFilter,
    /// From a field manager, ServiceAccount (`namespace/name`), workload or log file name to the controller's name.
    #[serde(deserialize_with = "blank_as_default")]
    pub aliases: BTreeMap<Glob, String>,
    #[serde(deserialize_with = "blank_as_default")]
    pub known_writers: Vec<KnownWriter>,
    #[serde(deserialize_with = "blank_as_default")]
    pub ignore: Vec<IgnoreRule>,
    #[serde(deserialize_with = "blank_as_default")]
    pub thresholds: Thresholds,
    /// The user's own, which come before the built-in ones.
    #[serde(deserialize_with = "blank_as_default")]
    pub profiles: Vec<Profile>,
    pub disable_built_in_profiles: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ResourceFilter {
    /// Empty means all.
    #[serde(deserialize_with = "blank_as_default")]
    pub include: Vec<Glob>,
    #[serde(deserialize_with = "blank_as_default")]
    pub exclude: Vec<Glob>,
}

impl Settings {
    /// The profiles in force.
    pub fn all_profiles(&self) -> Vec<Profile> {
        let mut profiles = self.profiles.clone();
        if !self.disable_built_in_profiles {
            profiles.extend(super::built_in_profiles());
        }
        profiles
    }
}

impl ResourceFilter {
    pub fn admits(&self, resource: &Resource) -> bool {
        let listed = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(resource));
        (self.include.is_empty() || listed(&self.include)) && !listed(&self.exclude)
    }
}

/// A healthy writer whose shape alone looks like a hot loop. It can still be party to a fight.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownWriter {
    pub controller: Option<Glob>,
    pub resource: Option<Glob>,
    /// Matches a field or anything below it.
    pub field: Option<Glob>,
    pub reason: String,
}

/// Hides the findings that match every key given.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IgnoreRule {
    pub kind: Option<Kind>,
    pub controller: Option<Glob>,
    pub resource: Option<Glob>,
    pub namespace: Option<Glob>,
    pub name: Option<Glob>,
    /// Matches a field or anything below it.
    pub field: Option<Glob>,
    pub reason: String,
}

/// All must be above zero.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Thresholds {
    /// From this rate on one object, even a timer is a hot loop, unless a declared period, a gauge or progress explains it.
    pub hot_writes_per_second: f64,
    /// From this rate on, a loop or a fight is critical.
    pub critical_writes_per_second: f64,
    /// How long fast writes must last to be more than a burst.
    pub sustained_seconds: f64,
    /// How often a value must be restored to make a fight.
    pub fight_rounds: u32,
    /// How often a condition must go bad and recover to be flapping.
    pub flap_rounds: u32,
    /// How often the same thing must be created again.
    pub recreations: u32,
    /// How often a lock must change hands.
    pub leader_changes: u32,
    /// How long a lock may be without a working holder.
    pub stuck_lock_seconds: f64,
    /// How long one object must keep failing.
    pub failing_seconds: f64,
    /// How long a write storm must last. It must hold in each third of that, and a read storm for half as long.
    pub storm_seconds: f64,
    /// Of versions that say nothing new.
    pub storm_bytes_per_second: f64,
    /// Of objects that are made again for the same subject, and stay.
    pub storm_objects_per_hour: f64,
    /// Of Events that say the same again.
    pub storm_events_per_second: f64,
    /// Of one pod's reads of what it has just read.
    pub storm_reads_per_second: f64,
    /// How long a pod without the lock may go on writing what the leader writes.
    pub split_brain_seconds: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            hot_writes_per_second: 0.7,
            critical_writes_per_second: 10.0,
            sustained_seconds: 30.0,
            fight_rounds: 4,
            flap_rounds: 4,
            recreations: 5,
            leader_changes: 5,
            stuck_lock_seconds: 60.0,
            failing_seconds: 180.0,
            storm_seconds: 180.0,
            storm_bytes_per_second: 1_000_000.0,
            storm_objects_per_hour: 10_000.0,
            storm_events_per_second: 2.0,
            storm_reads_per_second: 2.0,
            split_brain_seconds: 90.0,
        }
    }
}

/// A section whose entries are all commented out is null in YAML.
pub fn blank_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(section: D) -> Result<T, D::Error> {
    Option::deserialize(section).map(Option::unwrap_or_default)
}

/// Text in which `*` stands for any run of characters. Field paths are full of brackets, so nothing else is special.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub struct Glob(pub String);

impl Glob {
    pub fn matches(&self, text: &str) -> bool {
        let Some((head, pattern)) = self.0.split_once('*') else {
            return self.0 == text;
        };
        let (middle, tail) = pattern.rsplit_once('*').unwrap_or(("", pattern));
        let between = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
        between.and_then(|rest| middle.split('*').try_fold(rest, |rest, part| Some(rest.split_once(part)?.1))).is_some()
    }

    /// Whether this matches `field` or one of its parents.
    pub fn covers(&self, field: &str) -> bool {
        self.matches(field) || field.match_indices(['.', '[']).any(|(at, _)| at > 0 && self.matches(&field[..at]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_run() {
        let matches = |glob: &str, text| Glob(glob.into()).matches(text);
        assert!(matches("*.keda.sh", "scaledobjects.keda.sh") && matches("a*b*c", "abc") && matches("*", ""));
        assert!(!matches("ab*bc", "abc") && !matches("a*x*c", "abc") && !matches("pods", "pods.x"));
    }

    #[test]
    fn a_field_covers_its_children_only() {
        let glob = Glob(".status.last".into());
        assert!(glob.covers(".status.last[0].time") && !glob.covers(".status.lastTime"));
    }
}
