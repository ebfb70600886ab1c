use crate::{
    engine::tests::{faults, healthy},
    model::Kind,
};

#[test]
fn a_stream_on_one_object_is_a_fault() {
    assert_eq!(faults::patches_that_store_nothing(1).reasons_of(Kind::NoopWrites), ["stores_nothing"]);
}

#[test]
fn slower_streams_on_many_objects_add_up() {
    assert_eq!(faults::needless_updates_spread_over_many_objects(1).reasons_of(Kind::NoopWrites), ["stores_nothing"]);
}

#[test]
fn a_resync_is_a_timer() {
    assert_eq!(healthy::a_standby_and_a_resync(1).reasons_of(Kind::NoopWrites), ["timer"]);
}
