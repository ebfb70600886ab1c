use std::{fs, ops::RangeBounds, path::Path};

use serde_json::json;

use super::*;
use crate::{
    engine::Engine,
    model::{Conflict, ControllerRow, RawObject, RefusedRequest, Report, Settings, WatchHealth},
    sources::files::{self, Player},
};

const CANARY: &str = "canary-4e1d07";

fn event(resource: &str, action: Action, object: &Value) -> Observation {
    let (time, object) = (Time::from_micros(1_772_359_200_000_000), RawObject(object.to_string().into()));
    Observation::Object(ObjectEvent { time, resource: resource.into(), action, object, line: None })
}

fn scrubbed(resource: &str, object: Value) -> Value {
    let line = Recorder::new().line(&event(resource, Action::Modified, &object)).unwrap().unwrap();
    serde_json::from_str::<Value>(&line).unwrap()["object"].take()
}

/// Nine random digits may hold any short number by chance.
fn without_replaced_numbers(object: &Value) -> String {
    regex::Regex::new(r"\b\d{9}\b").unwrap().replace_all(&object.to_string(), "").into()
}

#[test]
fn a_private_value_is_gone_from_every_place() {
    let object = json!({
        "metadata": {
            "labels": {"name": CANARY},
            "annotations": {
                "kubectl.kubernetes.io/last-applied-configuration": format!(r#"{{"{CANARY}":4711}}"#),
                "control-plane.alpha.kubernetes.io/leader": CANARY,
            },
            "managedFields": [{"fieldsV1": {"f:spec": {"f:hosts": {format!("v:\"{CANARY}\""): {}}}}}],
        },
        "data": {"name": CANARY, "type": CANARY, "file": format!("url=https://u:{CANARY}@h/\npassword: 4711")},
        "spec": {"name": CANARY, "pin": "4711", "ip": "10.4711.0.1", "account": "471100000000",
                 "containers": [{"env": [{"name": "A", "value": "4711"}], "args": [format!("--key={CANARY}")]}]},
        "status": {"conditions": [{"type": "Ready", "reason": format!("no {CANARY}"), "message": CANARY}]},
    });
    for resource in ["configmaps", "secrets"] {
        let text = without_replaced_numbers(&scrubbed(resource, object.clone()));
        assert!(!text.contains("canary") && !text.contains("4e1d07") && !text.contains("4711"), "{text}");
    }
    let secret = scrubbed("secrets", json!({"data": {"a": "true", "b": "2026-03-01T10:00:00Z"}})).to_string();
    assert!(!secret.contains("true") && !secret.contains("2026"), "{secret}");
}

#[test]
fn what_a_diagnosis_rests_on_stays() {
    let object = json!({
        "metadata": {"name": "web", "annotations": {"at": "2026-03-01 10:00:00.5 +0000 UTC", "n": "17", "unix": "1772359200"}},
        "spec": {"holderIdentity": "op-7d9c5_1a2b", "replicas": 3, "cpu": "500m", "paused": "true"},
        "status": {"conditions": [{"type": "Ready", "status": "False", "reason": "NoQuorum", "message": ""}]},
    });
    assert_eq!(scrubbed("widgets.shop.io", object.clone()), object);
}

#[test]
fn a_secret_that_is_a_number_is_gone() {
    let object = json!({"spec": {
        "parameters": [{"name": "DB_PASSWORD", "value": "97531864"}, {"key": "pin", "value": 97531864}],
        "apiKey": "97531864",
        "login": {"password": 97531864},
        "payment": ["4111 1111 1111 1111", "4111-1111-1111-1111", 4111111111111111u64, "paid by 4111 1111 1111 1111."],
        "backends": [{"name": "10.97.53.186:5432"}, {"name": "tok_97531864abcdef"}],
    }});
    let text = without_replaced_numbers(&scrubbed("widgets.shop.io", object));
    for secret in ["97531864", "1111 ", "1111-", "11111111", "53.186"] {
        assert!(!text.contains(secret), "{secret} in {text}");
    }
}

#[test]
fn periods_taints_and_fixed_words_stay() {
    let object = json!({
        "spec": {
            "interval": "1m30s", "tokenRefreshInterval": "PT15M", "retention": "30d", "concurrencyPolicy": "Forbid",
            "schedules": ["*/5 * * * *", "CRON_TZ=Europe/Oslo 0 9-17 * * MON-FRI", "@every 90s"],
            "taints": [{"key": "karpenter.sh/disrupted", "value": "drifted", "effect": "NoSchedule"}],
        },
        "status": {"operationState": {"phase": "Running"}, "progress": "3/40", "seen": "Fri, 25 Dec 2026 04:00:01 GMT"},
    });
    assert_eq!(scrubbed("widgets.shop.io", object.clone()), object);
}

/// The objects as a recording has them, if each arrives so many seconds after the start.
fn recorded(arrivals: &[(f64, &str, Value)]) -> Vec<Value> {
    let mut tape = Tape::default();
    for (seconds, resource, object) in arrivals {
        let Observation::Object(mut event) = event(resource, Action::Modified, object) else { unreachable!() };
        event.time = event.time.plus_seconds(*seconds);
        tape.tick(event.time);
        tape.observe(Observation::Object(event));
    }
    let text = tape.finish();
    text.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap()["object"].take()).collect()
}

#[test]
fn the_name_of_a_watched_object_stays_outside_credentials_even_if_it_comes_later() {
    let metadata = json!({"name": "a", "labels": {"on": "node-1"}, "annotations": {"was": "node-1"}});
    let spec = json!({"target": "node-1", "secretName": "node-1", "password": "node-1", "other": "rack-7"});
    let objects = recorded(&[
        (0.0, "widgets.shop.io", json!({"metadata": metadata, "spec": spec})),
        (0.0, "secrets", json!({"metadata": metadata, "data": {"host": "node-1"}})),
        (5.0, "nodes", json!({"metadata": {"name": "node-1"}})),
    ]);
    assert_eq!([&objects[0]["metadata"], &objects[1]["metadata"]], [&metadata; 2]);
    assert_eq!([&objects[0]["spec"]["target"], &objects[0]["spec"]["secretName"]], ["node-1"; 2]);
    for private in [&objects[0]["spec"]["password"], &objects[1]["data"]["host"]] {
        assert!(!private.as_str().unwrap().contains("-1"), "{private}");
    }
    let other = objects[0]["spec"]["other"].as_str().unwrap();
    assert!(other.ends_with("-7") && !other.starts_with("rack-"), "{other}");
}

#[test]
fn a_value_does_not_seem_to_change_when_an_object_of_that_name_appears() {
    let widget = json!({"metadata": {"name": "a"}, "spec": {"target": "late"}});
    let objects = recorded(&[
        (0.0, "widgets.shop.io", widget.clone()),
        (600.0, "nodes", json!({"metadata": {"name": "late"}})),
        (601.0, "widgets.shop.io", widget),
    ]);
    assert_eq!(objects[0], objects[2]);
}

#[test]
fn a_large_object_keeps_its_size() {
    let config = "listen on every port of this host\n".repeat(1000);
    for (resource, value) in [("secrets", "QUJD".repeat(9000)), ("configmaps", config)] {
        let object = json!({"data": {"file": value}});
        let ratio = scrubbed(resource, object.clone()).to_string().len() as f64 / object.to_string().len() as f64;
        assert!((1.0..1.15).contains(&ratio), "{resource}: {ratio}");
    }
}

#[test]
fn a_refusal_is_still_one() {
    for message in [
        r#"jobs.batch is forbidden: User "canary" cannot list resource "jobs" in API group "batch" in the namespace "a""#,
        r#"x is forbidden: User \"canary\" cannot get resource \"pods/log\" in API group \"\" at the cluster scope"#,
        r#"Service "canary" is invalid: spec.clusterIP: Invalid value: "canary": field is immutable"#,
        r#"ConfigMap "canary" is invalid: []: Too long: may not be more than 1048576 bytes"#,
        r#"admission webhook "policy.example.org" denied the request: canary"#,
        r#"pods "canary" is forbidden: exceeded quota: canary"#,
        "canary: etcdserver: request is too large",
    ] {
        let after = scrubbed("events", json!({"message": message}));
        let after = after["message"].as_str().unwrap();
        assert_eq!(RefusedRequest::find(after), Some(RefusedRequest::find(message).unwrap()), "{after}");
        assert!(!after.contains("canary"), "{after}");
    }
}

#[test]
fn a_409_is_still_one() {
    let message = format!(r#"{CANARY}: Operation cannot be fulfilled on pods "web": the object has been modified"#);
    let after = scrubbed("events", json!({"message": message}));
    assert_eq!(Conflict::find(after["message"].as_str().unwrap()), Some(Conflict::find(&message).unwrap()));
}

#[test]
fn equal_words_stay_equal_within_one_recording_only() {
    let object = json!({"a": "north\nsouth,east", "b": "east,south\nnorth"});
    let after = scrubbed("widgets.shop.io", object.clone());
    let [a, b] = ["a", "b"].map(|key| after[key].as_str().unwrap().split(['\n', ',']).collect::<Vec<_>>());
    assert_eq!(a, [b[2], b[1], b[0]]);
    assert_ne!(a[0], a[1]);
    assert_ne!(scrubbed("widgets.shop.io", object), after);
}

#[test]
fn managed_fields_still_name_the_same_item() {
    let owned = json!({"f:status": {"f:podIPs": {r#"k:{"ip":"10.0.0.1"}"#: {}}}});
    let pod = json!({"metadata": {"managedFields": [{"fieldsV1": owned}]}, "status": {"podIPs": [{"ip": "10.0.0.1"}]}});
    let after = scrubbed("pods", pod);
    let key = format!("k:{}", after["status"]["podIPs"][0]);
    assert_eq!(after["metadata"]["managedFields"][0]["fieldsV1"]["f:status"]["f:podIPs"], json!({key: {}}));
    assert!(!after.to_string().contains("10.0.0.1"));
}

#[test]
fn an_object_that_cannot_be_scrubbed_is_not_written() {
    let deep = (0..200).fold(json!(CANARY), |inner, _| json!({"a": inner}));
    assert_eq!(Recorder::new().line(&event("pods", Action::Added, &deep)), Err(SkipReason::TooDeep));
    assert_eq!(Recorder::new().line(&event("pods", Action::Added, &json!(CANARY))), Err(SkipReason::Malformed));
}

/// Records what is played to it, as `record` does.
#[derive(Default)]
struct Tape {
    recorder: Recorder,
    text: String,
    now: Time,
}

impl Tape {
    fn write_released(&mut self, now: Option<Time>) {
        while let Some(observation) = self.recorder.release(now) {
            self.text.extend(self.recorder.line(&observation).unwrap());
        }
    }

    fn finish(mut self) -> String {
        self.write_released(None);
        self.text + &last_line(self.now)
    }
}

impl Player for Tape {
    fn observe(&mut self, observation: Observation) {
        self.recorder.hold(observation);
    }

    fn tick(&mut self, now: Time) {
        if self.text.is_empty() {
            self.text = first_line(now);
        }
        self.now = now;
        self.write_released(Some(now));
    }
}

fn play(file: &Path, player: &mut impl Player) {
    assert_eq!(
        files::replay(&[file.into()], crate::sources::decode::log::Markers::built_in(), &Default::default(), player)
            .unwrap(),
        [""; 0]
    );
}

fn saved(text: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    file
}

#[test]
fn a_recording_with_lists_and_gaps_reads_back_line_for_line() {
    let (mut recorder, time) = (Recorder::new(), Time::from_micros(1_772_359_200_000_000));
    let state = |state| Observation::Watch(WatchEvent { time, resource: "pods".into(), state });
    let pod = |name| json!({"metadata": {"name": name}});
    let observations = [
        state(WatchState::Listing { kind: "Pod".into() }),
        event("pods", Action::Listed, &pod("a")),
        state(WatchState::Synced),
        event("pods", Action::Added, &pod("b")),
        state(WatchState::Down(WatchHealth::Forbidden)),
        state(WatchState::Resumed),
        event("pods", Action::Deleted, &pod("b")),
        state(WatchState::Gone),
    ];
    let lines: String = observations.iter().map(|observation| recorder.line(observation).unwrap().unwrap()).collect();
    let (written, mut tape) = (first_line(time) + &lines, Tape::default());
    play(saved(&written).path(), &mut tape);
    assert_eq!(tape.finish(), written + &last_line(time));
}

fn diagnosis(file: &Path) -> Vec<String> {
    let mut engine = Engine::new(Settings::default(), 1);
    play(file, &mut engine);
    engine.finish();
    let Report { findings, controllers, .. } = engine.report();
    let findings = findings.iter().map(|finding| {
        let finding = serde_json::to_value(finding).unwrap();
        let keys = "id kind pattern severity active object objects fields culprits victims detected_at last_seen";
        keys.split(' ').map(|key| format!("{key}={} ", finding[key])).collect()
    });
    // Replacements are padded, so sizes differ a little.
    let counts = controllers.into_iter().map(|row| format!("{:?}", ControllerRow { stored_bytes: None, ..row }));
    findings.chain(counts).collect()
}

/// A gzip file ends with the size of its content.
fn unpacked_bytes(file: &Path) -> u32 {
    u32::from_le_bytes(*fs::read(file).unwrap().last_chunk().unwrap())
}

/// Scrubs each case of the corpus whose size is in `sizes`, and returns how many of them have findings.
fn assert_findings_survive(sizes: impl RangeBounds<u32>) -> usize {
    let mut with_findings = 0;
    let mut differences = Vec::new();
    for case in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus")).unwrap() {
        let recording = case.unwrap().path().join("watch.jsonl.gz");
        if !recording.exists() || !sizes.contains(&unpacked_bytes(&recording)) {
            continue;
        }
        let mut tape = Tape::default();
        play(&recording, &mut tape);
        let text = tape.finish();
        assert!(!text.contains("canary-7f3a91") && !text.contains("Y2FuYXJ5"), "{recording:?}");
        let before = diagnosis(&recording);
        let after = diagnosis(saved(&text).path());
        with_findings += usize::from(before.iter().any(|line| line.starts_with("id=")));
        if before != after {
            let lost: Vec<_> = before.iter().filter(|line| !after.contains(line)).collect();
            let gained: Vec<_> = after.iter().filter(|line| !before.contains(line)).collect();
            differences.push(format!("{recording:?}\n  lost {lost:?}\n  gained {gained:?}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    with_findings
}

const SMALL_CASE_BYTES: u32 = 1 << 20;

#[test]
fn each_small_case_of_the_corpus_keeps_its_findings() {
    assert!(assert_findings_survive(..SMALL_CASE_BYTES) > 20);
}

#[test]
#[ignore = "slow: tests/run --full runs it"]
fn each_large_case_of_the_corpus_keeps_its_findings() {
    assert!(assert_findings_survive(SMALL_CASE_BYTES..) > 0);
}
