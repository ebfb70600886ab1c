use crate::{
    engine::tests::{faults, healthy},
    model::Kind,
};

#[test]
fn an_identical_replacement_is_a_loop() {
    assert_eq!(faults::a_secret_replaced_each_minute(1).reasons_of(Kind::RecreateLoop), ["identical_replacement"]);
}

#[test]
fn failed_pods_pile_up() {
    assert_eq!(faults::failed_pods_that_pile_up(1).reasons_of(Kind::RecreateLoop), ["piles_up"]);
}

#[test]
fn new_content_is_a_rotation() {
    assert_eq!(healthy::a_rotation_by_replacement(1).reasons_of(Kind::RecreateLoop), ["rotation"]);
}

#[test]
fn a_probe_is_not_missed() {
    assert_eq!(healthy::a_probe_that_exists_for_a_moment(1).reasons_of(Kind::RecreateLoop), ["on_demand"]);
}
