use crate::{
    engine::tests::{faults, healthy, story::*},
    model::Kind,
};

#[test]
fn a_lock_that_was_led_and_is_not_renewed_has_no_leader() {
    assert_eq!(faults::a_legacy_lock_that_is_not_renewed(1).reasons_of(Kind::StuckLock), ["no_leader"]);
}

#[test]
fn a_workload_may_move_to_another_lock() {
    assert_eq!(
        healthy::the_old_lock_of_a_controller_that_has_a_new_one(1).reasons_of(Kind::StuckLock),
        ["unused_lock"]
    );
}

#[test]
fn a_lock_that_was_taken_and_never_renewed_had_no_leader() {
    let mut s = Story::new(1, 200.0);
    s.workload("acme-op", &["one"]);
    s.patch(5.0, "acme-op", &lease("setup"), faults::renewal("acme-op-5d8f7-one_1f"));
    assert_eq!(s.reasons_of(Kind::StuckLock), ["unused_lock"]);
}
