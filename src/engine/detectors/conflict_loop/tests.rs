use crate::{
    engine::tests::{faults, healthy},
    model::Kind,
};

#[test]
fn a_writer_that_loses_every_race_never_succeeds() {
    assert_eq!(faults::a_slow_writer_that_loses_every_race(1).reasons_of(Kind::ConflictLoop), ["never_succeeds"]);
}

#[test]
fn a_log_shows_that_conflicts_keep_coming() {
    assert_eq!(faults::conflicts_that_only_a_log_shows(1).reasons_of(Kind::ConflictLoop), ["conflicts_keep_coming"]);
}

#[test]
fn a_retry_absorbs_a_lost_race() {
    assert_eq!(healthy::conflicts_that_a_retry_absorbs(1).reasons_of(Kind::ConflictLoop), ["absorbed"]);
}
