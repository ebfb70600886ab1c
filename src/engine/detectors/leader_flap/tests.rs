use crate::{
    engine::tests::{faults, healthy},
    model::Kind,
};

#[test]
fn abrupt_takeovers_are_a_flap() {
    assert_eq!(faults::a_legacy_lock_that_changes_hands(1).reasons_of(Kind::LeaderFlap), ["leader_keeps_changing"]);
}

#[test]
fn rollouts_replace_leaders_in_order() {
    assert_eq!(healthy::leaders_replaced_by_rollouts(1).reasons_of(Kind::LeaderFlap), ["orderly_failover"]);
}
