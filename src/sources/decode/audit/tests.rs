use serde_json::{Value, json};

use super::*;

fn event(changes: Value) -> Value {
    let mut event = json!({
        "auditID": "1", "stage": "ResponseComplete", "verb": "update", "requestURI": "/apis/apps/v1/x",
        "user": {"username": "u", "extra": {"authentication.kubernetes.io/pod-name": ["op-1"]}},
        "userAgent": "op/v1 (linux)", "responseStatus": {"code": 200},
        "objectRef": {"resource": "deployments", "apiGroup": "apps", "namespace": "shop", "name": "web",
                      "resourceVersion": "7", "subresource": "status"},
        "requestReceivedTimestamp": "2026-03-01T10:00:00Z", "stageTimestamp": "2026-03-01T10:00:01Z",
    });
    event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    event
}

fn write(changes: Value) -> Option<ApiRequest> {
    decode(&event(changes).to_string()).unwrap().request
}

fn reason(changes: Value) -> ConflictReason {
    let Outcome::Conflict(conflict) = write(changes).unwrap().outcome else { panic!("no conflict") };
    conflict.reason
}

#[test]
fn a_put_is_read_whole() {
    let expected = ApiRequest {
        received: Time::parse("2026-03-01T10:00:00Z").unwrap(),
        time: Time::parse("2026-03-01T10:00:01Z").unwrap(),
        verb: Verb::Update,
        object: ObjectRef::new("deployments.apps", "shop", "web"),
        subresource: Some("status".into()),
        sent_version: Some(7),
        manager: "op".into(),
        user: "u".into(),
        pod: Some("op-1".into()),
        is_impersonated: false,
        mutated_by: Vec::new(),
        selector: 0,
        is_continued: false,
        outcome: Outcome::Accepted,
    };
    assert_eq!(write(json!({})), Some(expected));
}

#[test]
fn the_field_manager_outranks_the_user_agent() {
    assert_eq!(&*write(json!({"requestURI": "/x?a=1&fieldManager=my+op%2Fv2"})).unwrap().manager, "my op/v2");
    assert_eq!(&*write(json!({"userAgent": null})).unwrap().manager, "unknown");
}

#[test]
fn what_stores_nothing_is_no_write() {
    for changes in [
        json!({"verb": "impersonate"}),
        json!({"stage": "RequestReceived"}),
        json!({"requestURI": "/x?dryRun=All"}),
        json!({"objectRef": null}),
        json!({"verb": "create", "objectRef": {"resource": "tokenreviews", "apiGroup": "authentication.k8s.io"}}),
        json!({"verb": "create", "objectRef": {"resource": "serviceaccounts", "subresource": "token"}}),
    ] {
        assert_eq!(write(changes.clone()), None, "{changes}");
    }
}

#[test]
fn an_old_servers_409_is_told_by_its_request() {
    let status = json!({"code": 409, "reason": "Conflict"});
    assert_eq!(reason(json!({"responseStatus": status})), ConflictReason::Stale);
    assert_eq!(reason(json!({"responseStatus": status, "verb": "delete"})), ConflictReason::Precondition);
    let apply = json!({"responseStatus": status, "verb": "patch", "requestURI": "/x?force=false"});
    assert_eq!(reason(apply), ConflictReason::Apply);
    let create = json!({"responseStatus": {"code": 409}, "verb": "create"});
    assert_eq!(write(create).unwrap().outcome, Outcome::AlreadyExists);
}

#[test]
fn an_apply_conflict_names_its_rival_and_field() {
    let cause = json!({"reason": "FieldManagerConflict", "message": "conflict with \"tuner\" using v1",
                       "field": ".spec.containers[name=\"app\"].image"});
    let status = json!({"code": 409, "reason": "Conflict", "details": {"causes": [cause]}});
    let Outcome::Conflict(conflict) = write(json!({"responseStatus": status})).unwrap().outcome else { panic!() };
    assert_eq!(conflict.contested, [(".spec.containers[name=app].image".into(), "tuner".into())]);
}

#[test]
fn a_bad_item_costs_its_batch_nothing() {
    let (batch, mut read) = (json!({"items": [event(json!({})), 7, event(json!({}))]}), Vec::new());
    assert!(decode_batch(batch.to_string().as_bytes(), |entry| read.push(entry.is_some())));
    assert_eq!(read, [true, false, true]);
    for json in ["", "{}", "[[]]", r#"{"items":7}"#, r#"{"items":[{}"#] {
        assert!(!decode_batch(json.as_bytes(), |_| panic!("no item")), "{json}");
    }
}

#[test]
fn a_log_services_wrapper_is_seen_through() {
    let event = event(json!({}));
    for wrapper in [json!({"properties": {"log": event.to_string()}}), json!({"_source": event})] {
        assert_eq!(decode(&wrapper.to_string()), decode(&event.to_string()));
    }
}

#[test]
fn layout_and_escapes_change_nothing() {
    let event = event(json!({"userAgent": "o\"p\\/1", "x": [{"}": "\\\"]"}, -1.5e3, true, null, []]}));
    let entry = decode(&event.to_string()).unwrap();
    assert_eq!(&*entry.request.as_ref().unwrap().manager, "o\"p\\");
    assert_eq!(decode(&format!(" {event:#}\r\n").replace("shop", r"\u0073hop")), Some(entry));
}

#[test]
fn an_entry_that_was_cut_off_is_none_even_with_another_joined_to_it() {
    let whole = event(json!({"annotations": {"a": "é \"b\""}, "sourceIPs": ["::1", 1]})).to_string();
    for (cut, _) in whole.char_indices().skip(1) {
        assert_eq!(decode(&whole[..cut]), None, "{cut}");
        assert_eq!(decode(&format!("{}{whole}", &whole[..cut])), None, "{cut}");
    }
}
