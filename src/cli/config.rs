//! The config file into `Settings`. What could never work is refused, with its line.

use std::{collections::BTreeMap, path::Path};

use anyhow::Context;
use serde::Deserialize;
use serde_saphyr::Spanned;

use crate::{
    model::{LogRow, Settings, blank_as_default},
    net::Files,
    sources::decode::log,
    yaml::{self, ConfigError},
};

/// Without a file, the defaults.
pub fn load(path: Option<&Path>) -> anyhow::Result<Settings> {
    let Some(path) = path else {
        return Ok(Settings::default());
    };
    let bytes = Files::default().read(path).context("--config")?;
    parse(&bytes).with_context(|| path.display().to_string())
}

fn parse(bytes: &[u8]) -> Result<Settings, ConfigError> {
    let settings = yaml::parse(bytes)?;
    yaml::parse::<Located>(bytes)?.check()?;
    Ok(settings)
}

type Rule = Spanned<BTreeMap<String, Spanned<Option<String>>>>;

/// The same file, once its keys and types are known to be right, with the line of each value.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Located {
    #[serde(deserialize_with = "blank_as_default")]
    resources: BTreeMap<String, Option<Vec<Spanned<String>>>>,
    #[serde(deserialize_with = "blank_as_default")]
    aliases: BTreeMap<String, Spanned<String>>,
    #[serde(deserialize_with = "blank_as_default")]
    known_writers: Vec<Rule>,
    #[serde(deserialize_with = "blank_as_default")]
    ignore: Vec<Rule>,
    #[serde(deserialize_with = "blank_as_default")]
    thresholds: BTreeMap<String, Spanned<f64>>,
    #[serde(deserialize_with = "blank_as_default")]
    profiles: Vec<Spanned<LocatedProfile>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LocatedProfile {
    name: String,
    controllers: Vec<Spanned<String>>,
    managers: Vec<Rule>,
    timers: Vec<Rule>,
    reports: Vec<Rule>,
    shared: Vec<Rule>,
    conditions: Vec<Rule>,
    warnings: Vec<Rule>,
    pause: Vec<Rule>,
    logs: Vec<Spanned<LogRow>>,
}

impl Located {
    fn check(&self) -> Result<(), ConfigError> {
        for pattern in self.resources.values().flatten().flatten() {
            check_text("resource", &pattern.value).map_err(|message| ConfigError::at(pattern, message))?;
        }
        for (from, to) in &self.aliases {
            if from.trim().is_empty() || to.value.trim().is_empty() {
                return Err(ConfigError::at(to, "an alias needs a name on both sides, as in `manager: my-operator`"));
            }
        }
        self.known_writers.iter().chain(&self.ignore).try_for_each(check_rule)?;
        self.profiles.iter().try_for_each(check_profile)?;
        match self.thresholds.iter().find(|(_, number)| !(number.value.is_finite() && number.value > 0.0)) {
            Some((key, number)) => Err(ConfigError::at(number, format!("`{key}` must be a number above zero"))),
            None => Ok(()),
        }
    }
}

fn check_profile(located: &Spanned<LocatedProfile>) -> Result<(), ConfigError> {
    let profile = &located.value;
    if profile.name.trim().is_empty() {
        return Err(ConfigError::at(located, "this profile has no `name`"));
    }
    for pattern in &profile.controllers {
        check_text("controllers", &pattern.value).map_err(|message| ConfigError::at(pattern, message))?;
    }
    profile.managers.iter().try_for_each(check_values)?;
    let LocatedProfile { timers, reports, shared, conditions, warnings, pause, .. } = profile;
    for row in [timers, reports, shared, conditions, warnings, pause].into_iter().flatten() {
        if profile.controllers.is_empty() {
            return Err(ConfigError::at(row, "this row applies to nobody: name the program under `controllers`"));
        }
        check_values(row)?;
    }
    for row in &profile.logs {
        check_log_row(&row.value).map_err(|message| ConfigError::at(row, message))?;
    }
    Ok(())
}

fn check_log_row(row: &LogRow) -> Result<(), String> {
    let meanings = [&row.failed, &row.running, &row.silent];
    if meanings.iter().filter(|words| !words.is_empty()).count() != 1 {
        return Err("a row of `logs` needs exactly one of `failed`, `running` and `silent`".into());
    }
    if meanings.into_iter().chain([&row.unless]).flatten().any(|words| words.trim().is_empty()) {
        return Err("empty words would match every line".into());
    }
    if row.failed.is_empty() && (row.message.is_some() || row.line.is_some() || !row.unless.is_empty()) {
        return Err("`message`, `line` and `unless` go with `failed`".into());
    }
    for (key, pattern) in [("message", &row.message), ("line", &row.line)] {
        if let Some(Err(error)) = pattern.as_deref().map(log::compile) {
            // The error draws the pattern, and ends with the cause.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            return Err(format!("`{key}` is not a regular expression: {cause}"));
        }
    }
    Ok(())
}

fn check_values(rule: &Rule) -> Result<(), ConfigError> {
    for (key, text) in &rule.value {
        // A key left blank would otherwise widen the rule.
        check_text(key, text.value.as_deref().unwrap_or_default()).map_err(|message| ConfigError::at(text, message))?;
    }
    Ok(())
}

fn check_rule(rule: &Rule) -> Result<(), ConfigError> {
    check_values(rule)?;
    if rule.value.keys().all(|key| key == "reason") {
        return Err(ConfigError::at(rule, "this rule names nothing to match: add `controller`, `resource` or `field`"));
    }
    Ok(())
}

fn check_text(key: &str, text: &str) -> Result<(), String> {
    let in_a_resource = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.*".contains(c);
    match key {
        "reason" if text.trim().is_empty() => Err("`reason` is empty: say why, for whoever reads this next".into()),
        _ if text.trim().is_empty() => Err(format!("`{key}` is empty: give it a value or remove it")),
        "resource" if !text.chars().all(in_a_resource) => {
            Err("this matches no resource: write the plural and group in lower case, as in `deployments.apps`".into())
        }
        "namespace" if !text.chars().all(|c| in_a_resource(c) && c != '.') => {
            Err("this matches no namespace: a namespace has only lower-case letters, digits and `-`".into())
        }
        "field" if !text.starts_with(['.', '[', '*']) => {
            Err("this matches no field: a path starts with a dot, as in `.status.conditions`".into())
        }
        "everySeconds" if !text.parse().is_ok_and(|seconds: f64| seconds.is_finite() && seconds > 0.0) => {
            Err("`everySeconds` must be a number above zero".into())
        }
        "verb" if !["annotate", "label", "patch"].contains(&text) => {
            Err("`verb` must be `annotate`, `label` or `patch`".into())
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Glob, Kind, PROFILE_FILES};

    fn documented_examples() -> Vec<String> {
        let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/config.md")).unwrap();
        page.split("```yaml\n").skip(1).map(|block| block.split("```").next().unwrap().into()).collect()
    }

    #[test]
    fn the_documented_example_sets_every_section() {
        let settings = parse(documented_examples()[0].as_bytes()).unwrap();
        assert!(!settings.resources.admits(&"policyreports.wgpolicyk8s.io".into()));
        assert_eq!(settings.aliases[&Glob("manager@metal3.io".into())], "baremetal-operator");
        assert_eq!(settings.known_writers[0].field, Some(Glob(".status.lastPollTime".into())));
        assert_eq!(settings.ignore[0].kind, Some(Kind::FieldFight));
        assert_eq!(settings.thresholds.sustained_seconds, 60.0);
        assert_eq!(settings.all_profiles()[0].timers[0].every_seconds, 2.0);
    }

    #[test]
    fn the_built_in_profiles_pass_the_checks_of_a_users_own() {
        for (name, text) in PROFILE_FILES {
            let profile = serde_saphyr::from_str(text).unwrap();
            assert_eq!(check_profile(&profile), Ok(()), "{name}.yaml");
        }
    }

    #[test]
    fn the_built_in_profiles_can_be_turned_off() {
        let count = |text: &str| parse(text.as_bytes()).unwrap().all_profiles().len();
        assert_eq!(count("profiles: [{name: a}]"), PROFILE_FILES.len() + 1);
        assert_eq!(count("profiles: [{name: a}]\ndisableBuiltInProfiles: true"), 1);
    }

    #[test]
    fn the_documented_thresholds_are_the_defaults_and_all_of_them() {
        let block = documented_examples().pop().unwrap();
        assert_eq!(parse(block.as_bytes()), Ok(Settings::default()));
        let complaint = parse(b"thresholds: {x: 1}").unwrap_err().to_string();
        for key in complaint.split_once("valid: ").unwrap().1.trim_end_matches(')').split(", ") {
            assert!(block.contains(&format!(" {key}:")), "docs/config.md lacks {key}");
        }
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let text = documented_examples()[0].replace("reason: ", "reason: Müller ");
        let expected = parse(text.as_bytes()).unwrap();
        let windows = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let forms: [Vec<u8>; 5] = [
            marked.clone().into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding_rs::WINDOWS_1252.encode(&windows).0.into(),
        ];
        for form in forms {
            assert_eq!(parse(&form).unwrap(), expected);
        }
    }

    #[test]
    fn nothing_set_gives_the_defaults() {
        for text in ["", "\n", "# later\n", "---\n", "{}", "ignore:\naliases:\nthresholds:\nresources:\n  include:\n"] {
            assert_eq!(parse(text.as_bytes()), Ok(Settings::default()), "{text:?}");
        }
    }

    #[test]
    fn a_mistake_gives_its_line_and_the_fix() {
        let cases = [
            ("\nknown_writers: []", "line 2: unknown key `known_writers`; the nearest is `knownWriters`"),
            ("thresholds:\n  fightRound: 3", "line 2: unknown key `fightRound`; the nearest is `fightRounds`"),
            ("ignore:\n- reason: x\n  kind: HotLoop", "line 3: unknown value; the nearest is `hot_loop`"),
            ("thresholds:\n  sustainedSeconds: 30s", "line 2: expected a number with no unit"),
            ("thresholds:\n  fightRounds: 2.5", "line 2: expected a whole number"),
            ("thresholds:\n\n  fightRounds: 0", "line 3: `fightRounds` must be a number above zero"),
            ("thresholds:\n  failingSeconds: .inf", "line 2: "),
            ("ignore:\n- name: web", "line 2: `reason` is missing"),
            ("ignore:\n- name: web\n  reason: ' '", "line 3: `reason` is empty"),
            ("ignore:\n- name:\n  kind: hot_loop\n  reason: x", "line 2: `name` is empty"),
            ("knownWriters:\n- reason: x", "line 2: this rule names nothing to match"),
            ("ignore:\n- reason: x\n  resource: Deployment", "line 3: this matches no resource"),
            ("ignore:\n- reason: x\n  field: spec.replicas", "line 3: this matches no field"),
            ("ignore:\n- reason: x\n  namespace: shop, staging", "line 3: this matches no namespace"),
            ("resources:\n  exclude: pods", "line 2: expected a list"),
            ("resources:\n  exclude:\n  - *.keda.sh", "line 3: a pattern that starts with * must stand in quotes"),
            ("resources:\n\texclude: []", "line 2: YAML is indented with spaces"),
            ("aliases:\n  a: ''", "line 2: an alias needs a name on both sides"),
            ("aliases: {}\naliases: {}", "line 2: duplicate"),
            ("```yaml\nignore: []\n```", "line 1: this is Markdown's code fence"),
            ("profiles:\n- controllers: [a]", "line 2: this profile has no `name`"),
            ("profiles:\n- name: a\n  timer: []", "line 3: unknown key `timer`; the nearest is `timers`"),
            ("profiles:\n- name: a\n  warnings:\n  - reason: Slow", "line 4: this row applies to nobody"),
            (
                "profiles:\n- name: a\n  controllers: [a]\n  timers:\n  - {resource: pods, field: .a, everySeconds: 0}",
                "line 5: `everySeconds` must be a number above zero",
            ),
            (
                "profiles:\n- name: a\n  controllers: [a]\n  reports:\n  - {resource: Pod, field: .a}",
                "line 5: this matches no resource",
            ),
            (
                "profiles:\n- name: a\n  controllers: [a]\n  pause:\n  - {resource: pods, verb: delete, arguments: x}",
                "line 5: `verb` must be",
            ),
            ("profiles:\n- name: a\n  logs:\n  - message: x", "line 4: a row of `logs` needs exactly one of"),
            ("profiles:\n- name: a\n  logs:\n  - failed: oops", "line 4: expected a list"),
            ("profiles:\n- name: a\n  logs:\n  - failed: ['']", "line 4: empty words would match every line"),
            ("profiles:\n- name: a\n  logs:\n  - {running: [x], line: y}", "line 4: `message`, `line` and `unless` go"),
            (
                "profiles:\n- name: a\n  logs:\n  - {failed: [x], message: '(y'}",
                "line 4: `message` is not a regular expression: unclosed group",
            ),
            ("just words", "line 1: expected `key: value` pairs"),
        ];
        for (text, expected) in cases {
            let complaint = parse(text.as_bytes()).unwrap_err().to_string();
            assert!(complaint.starts_with(expected) && !complaint.contains('\n'), "{text:?} gave {complaint}");
        }
    }
}
