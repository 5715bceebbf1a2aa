use std::fs;

use super::{assert_holds, output, wakehost};
use crate::harness::{example, root};

macro_rules! examples {
    ($($test:ident: $name:literal,)*) => {
        const EXAMPLES: &[&str] = &[$($name),*];
        $(#[test]
        fn $test() {
            assert_holds(&output(&mut wakehost(&example($name), &["test"]), 0), &[" passed, 0 failed"]);
        })*
    };
}

examples! {
    battleship_passes_its_scenarios: "battleship",
    checkers_passes_its_scenarios: "checkers",
    chess_passes_its_scenarios: "chess",
    research_desk_passes_its_scenarios: "research-desk",
    rock_paper_scissors_passes_its_scenarios: "rock-paper-scissors",
    shared_notes_passes_its_scenarios: "shared-notes",
    tic_tac_toe_passes_its_scenarios: "tic-tac-toe",
    watcher_passes_its_scenarios: "watcher",
}

#[test]
fn no_reference_app_is_left_untested() {
    for entry in fs::read_dir(root().join("guest-examples")).unwrap().map(Result::unwrap) {
        let is_app = entry.path().join("wakehost.toml").exists();
        assert!(!is_app || EXAMPLES.iter().any(|name| entry.file_name() == *name), "{entry:?} has no test");
    }
}
