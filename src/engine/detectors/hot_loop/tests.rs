use serde_json::json;

use crate::{
    engine::tests::{faults, healthy, story::*},
    model::Kind,
};

#[test]
fn a_rate_that_nothing_explains_is_back_to_back() {
    assert_eq!(faults::a_time_inside_a_message(1).reasons_of(Kind::HotLoop), ["back_to_back"]);
}

#[test]
fn a_declared_period_shows_a_slow_loop() {
    assert_eq!(
        faults::a_pass_of_two_seconds_beside_an_hourly_interval(1).reasons_of(Kind::HotLoop),
        ["faster_than_declared"]
    );
}

#[test]
fn growing_gaps_are_a_back_off() {
    assert_eq!(faults::a_request_id_under_back_off(1).reasons_of(Kind::HotLoop), ["backs_off"]);
}

#[test]
fn a_slow_rewrite_that_replaces_pods_is_a_fault() {
    assert_eq!(faults::a_stamp_in_a_pod_template(1).reasons_of(Kind::HotLoop), ["rolls_pods"]);
}

#[test]
fn progress_excuses_the_time_that_goes_with_it() {
    assert_eq!(healthy::a_countdown_beside_a_time(1).reasons_of(Kind::HotLoop), ["progress"]);
}

#[test]
fn timers_on_many_objects_are_told_from_one_saturated_worker() {
    let mut timers = Story::new(1, 150.0);
    for name in 0..40 {
        let start = 1.0 + 8.0 * timers.random.f64();
        timers.during(start..150.0, 8.0, |s, at, _| {
            let request = s.id();
            s.patch(at, "acme-op", &widget(&name.to_string()), json!({"status": {"request": request}}));
        });
    }
    assert_eq!(timers.reasons_of(Kind::HotLoop), ["timer"]);
    let mut worker = Story::new(1, 150.0);
    worker.every(0.2, |s, at, n| {
        let request = s.id();
        s.patch(at, "acme-op", &widget(&(n % 40).to_string()), json!({"status": {"request": request}}));
    });
    assert_eq!(worker.reasons_of(Kind::HotLoop), ["saturated_worker"]);
}
