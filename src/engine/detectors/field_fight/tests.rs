use crate::{
    engine::tests::{faults, healthy},
    model::Kind,
};

#[test]
fn rivals_undo_each_other() {
    assert_eq!(faults::three_parties_on_one_label(1).reasons_of(Kind::FieldFight), ["undone_by_rival"]);
}

#[test]
fn two_rounds_on_many_objects_add_up() {
    assert_eq!(faults::a_fight_spread_thinly(1).reasons_of(Kind::FieldFight), ["undone_by_rival"]);
}

#[test]
fn copies_under_one_name_disagree() {
    assert_eq!(faults::two_versions_of_one_operator(1).reasons_of(Kind::FieldFight), ["copies_disagree"]);
}

#[test]
fn a_person_may_try_a_few_times() {
    assert_eq!(healthy::a_person_who_tries_five_times(1).reasons_of(Kind::FieldFight), ["person"]);
}
