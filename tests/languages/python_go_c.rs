//! What is particular to Python, Go and C: their templates, manuals, build errors, types and unit tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use tempfile::TempDir;

use super::{Opened, guest, run_scenarios, succeed};
use crate::harness::{example, root};

/// What `wakehost new` writes, in a path with spaces.
struct NewApp {
    folder: PathBuf,
    language: &'static str,
    _scratch: TempDir,
}

impl NewApp {
    fn new(language: &'static str) -> Self {
        let scratch = tempfile::Builder::new().prefix("my äpps 100% ").tempdir().unwrap();
        let folder = scratch.path().join("hello");
        succeed(
            Command::new(env!("CARGO_BIN_EXE_wakehost")).arg("new").arg(&folder).args(["--lang", language]),
        );
        Self { folder, language, _scratch: scratch }
    }

    /// The blocks of that kind in the language's manual.
    fn manual(&self, kind: &str) -> Vec<String> {
        let manual = fs::read_to_string(root().join(format!("docs/{}.md", self.language))).unwrap();
        let manual = manual.replace('\r', "");
        let fence = format!("```{kind}\n");
        manual.split(&fence).skip(1).map(|block| block.split("```").next().unwrap().to_owned()).collect()
    }

    /// Saves a file as editors on Windows may.
    fn save(&self, file: &str, text: &str) {
        let text = format!("\u{feff}{}", text.replace('\r', "").replace('\n', "\r\n"));
        fs::write(self.folder.join(file), text).unwrap();
    }

    fn pass_scenarios(&self) {
        run_scenarios(&self.folder, &self.folder.join("scenarios"));
    }

    fn fail_to_build(&self, expected: &[&str]) -> String {
        let output =
            Command::new(env!("CARGO_BIN_EXE_wakehost")).arg("build").arg(&self.folder).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.code() == Some(1) && expected.iter().all(|part| said.contains(part)), "{said}");
        said
    }

    fn run_manual(&self, file: &str) {
        self.save(file, &self.manual(self.language)[0]);
        self.save("scenarios/count.toml", &self.manual("toml")[0]);
        self.pass_scenarios();
    }
}

/// mypy, on an app that has been built, with the template's settings.
fn mypy(app: &Path) -> Command {
    let mut mypy = Command::new("mypy");
    mypy.current_dir(app).arg("--config-file").arg(root().join("guest-examples/battleship/pyproject.toml"));
    mypy.arg(".");
    mypy
}

fn unittest(app: &Path) {
    let path = std::env::join_paths([".wakehost/python", ".wakehost/stubs"]).unwrap();
    succeed(Command::new("python3").current_dir(app).env("PYTHONPATH", path).args(["-B", "-m", "unittest"]));
}

// In one app, since each Python component takes long to compile.
#[test]
fn pythons_template_and_manual_run_and_a_mistake_is_shown_with_its_line() {
    let app = NewApp::new("python");
    let (template, manual) = (fs::read_to_string(app.folder.join("app.py")).unwrap(), app.manual("python"));
    assert!(manual[0].lines().count() <= 15);
    app.save(
        "app.py",
        &format!("{template}\nimport iniconfig\n{}", manual.join("\n").replace("app = App()", "")),
    );
    app.save("requirements.txt", "iniconfig==2.0.0\n");
    app.save("scenarios/manual.toml", &app.manual("toml")[0]);
    app.pass_scenarios();
    succeed(&mut mypy(&app.folder));

    app.save("app.py", "from wakehost import store\n\nstore.get('early')\n");
    let said = app.fail_to_build(&["File \"app.py\", line 3", "top-level code runs in the build"]);
    assert!(!said.contains("wakehost_main") && !said.contains("Stack backtrace"), "{said}");
}

#[test]
fn gos_manual_runs_and_a_mistake_is_shown_with_its_line() {
    let app = NewApp::new("go");
    app.run_manual("main.go");
    app.save("main.go", "package main\n\nfunc main() { nowhere() }\n");
    app.fail_to_build(&["main.go:3:", "nowhere"]);
}

#[test]
fn cs_manual_runs_and_a_mistake_in_any_file_is_shown_with_its_line() {
    let app = NewApp::new("c");
    app.run_manual("app.c");
    app.save("-my part.c", "\nint part(void) { return nowhere; }\n");
    app.fail_to_build(&["-my part.c:2:", "nowhere"]);
}

#[test]
fn the_python_sdk_and_its_guest_hold_their_types_and_pass_their_unit_tests() {
    let app = guest("python");
    succeed(mypy(&app).arg(".wakehost/python"));
    unittest(&app);
}

#[tokio::test]
async fn a_python_result_carries_media() {
    let output = Opened::new("python").await.chat.call("guest__picture", &json!({})).await.unwrap();
    assert_eq!((&*output.media[0].media_type, &*output.media[0].data), ("image/gif", &b"GIF89a"[..]));
}

#[test]
fn battleship_holds_its_types_and_its_rules() {
    let app = example("battleship");
    succeed(&mut mypy(&app));
    unittest(&app);
}

#[test]
fn rock_paper_scissors_holds_its_rules() {
    succeed(Command::new("go").current_dir(example("rock-paper-scissors")).args(["test", "./game"]));
}

// The host's allocations then make the heap grow, which Go's allocator wants to time.
#[tokio::test]
async fn large_bodies_neither_trap_nor_leak() {
    for language in ["python", "go", "c"] {
        let guest = Opened::new(language).await;
        for round in 1..=200 {
            let body = "x".repeat(round * 7919 % 300_000);
            assert!(guest.route("POST", "/soak", &body).await == body);
        }
        // The bodies add up to 29 MB, and each crosses five times.
        assert!(guest.app.status().memory < 32 << 20, "{language}: {}", guest.app.status().memory);
    }
}
