//! The host, with a real guest, does what the model of the contract predicts.
#![no_main]

use arbitrary::Unstructured;

#[path = "../../tests/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use more of it")]
mod harness;
#[path = "../../tests/rules/model/mod.rs"]
mod model;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut u = Unstructured::new(bytes);
    let actions: Vec<_> =
        std::iter::from_fn(|| if u.is_empty() { None } else { u.arbitrary().ok() }).collect();
    model::check(&actions);
});
