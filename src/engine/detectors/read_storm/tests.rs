use crate::{
    engine::tests::{faults, healthy},
    model::Kind,
};

#[test]
fn reading_one_object_again_and_again_is_a_storm() {
    assert_eq!(
        faults::one_object_that_is_read_again_and_again(1).reasons_of(Kind::ReadStorm),
        ["reads_the_same_again"]
    );
}

#[test]
fn reading_each_object_once_is_none() {
    assert_eq!(healthy::a_backup_that_reads_each_object_once(1).reasons_of(Kind::ReadStorm), ["first_pass"]);
}
