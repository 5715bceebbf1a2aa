//! The host agrees with the model of the contract, on generated actions.

use std::cell::RefCell;

use arbitrary::{Arbitrary, Unstructured};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::model::{Action, check};

/// Runs the test on the same cases every time, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
pub fn seeded<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let ours = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_time: 30_000,
        failure_persistence: None,
        ..Config::default()
    };
    let result = TestRunner::new(proptest::test_runner::contextualize_config(ours)).run(&strategy, |case| {
        test(case);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn the_model_predicts_every_outcome_turn_and_stored_value() {
    let action =
        vec(any::<u8>(), 96).prop_map(|bytes| Action::arbitrary(&mut Unstructured::new(&bytes)).unwrap());
    let seen = RefCell::new(String::new());
    // Shrinking drops actions. Their bytes stay, as each try needs a host of its own.
    seeded(32, vec(action.no_shrink(), 0..200), |actions| *seen.borrow_mut() += &check(&actions));

    // A generator that no longer reached one of these would let the host get it wrong.
    let expected = "delivered missed wrong_context empty_message message_too_long bad_key too_many_tools \
        unknown_tool target_unavailable queue_full rate_limited not_waiting unknown_monitor no_such_session \
        service_limit service_stopped no_such_tab needs_confirmation session_busy guest_error trap load_failed \
        answered unanswered interrupted withdrawn session.deleted no-entry not_granted no_such_user \
        no_such_request busy revoked completed failed cancelled agent.text.delta chat.message chat.turn.started \
        chat.turn.finished allowed denied replied dropped";
    let seen = seen.into_inner();
    assert!(seen.contains(r#""joined":true"#));
    let reached: Vec<_> = expected.split(' ').filter(|word| seen.contains(&format!("\"{word}\""))).collect();
    assert_eq!(reached.join(" "), expected);
}
