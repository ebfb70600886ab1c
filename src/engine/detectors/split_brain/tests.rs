use crate::{
    engine::tests::{faults, healthy},
    model::Kind,
};

#[test]
fn a_deposed_leader_must_stop() {
    assert_eq!(faults::a_deposed_leader_that_goes_on(1).reasons_of(Kind::SplitBrain), ["writes_without_the_lock"]);
}

#[test]
fn it_may_finish_what_it_was_doing() {
    assert_eq!(healthy::a_short_overlap_at_a_failover(1).reasons_of(Kind::SplitBrain), ["too_short"]);
}
