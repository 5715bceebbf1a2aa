//! A model of the contract, and a check that a real host with a real guest does what it predicts.
//!
//! The model uses nothing of the library. The tests run the check under proptest, and `fuzz/` under libFuzzer.

mod actions;
mod calls;
mod granted;
mod real;
mod world;

pub use self::actions::Action;
use self::real::Real;
use self::world::World;

/// Does the actions to both, and panics where they first differ. Gives all that was observed, as JSON lines.
pub fn check(actions: &[Action]) -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let (mut real, mut model, mut history) = (Real::new().await, World::default(), String::new());
        for action in &Action::script(actions) {
            let (observed, predicted) = (real.act(action).await, model.act(action));
            for (part, predicted) in predicted.as_object().unwrap() {
                let observed = &observed[part];
                assert!(
                    observed == predicted,
                    "after {action:?}, `{part}`\nis   {observed}\nnot  {predicted}"
                );
            }
            history += &format!("{observed}\n");
        }
        real.end().await;
        history
    })
}
