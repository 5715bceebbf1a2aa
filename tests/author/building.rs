//! `new`, `build` and `pack`.

use std::fs;
use std::process::Command;

use super::{assert_holds, output, scratch, wakehost};
use crate::harness::AppFolder;

const LANGUAGES: [&str; 5] = ["rust", "ts", "python", "go", "c"];

#[test]
fn a_new_app_passes_its_test_after_a_fresh_clone_and_outlives_a_build_error() {
    let scratch = scratch();
    output(&mut wakehost(scratch.path(), &["new", "my-app", "--lang", "rust"]), 0);
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]);
        output(git.current_dir(scratch.path().join("my-app")).args(args), 0)
    };
    git(&["init"]);
    git(&["add", "."]);
    git(&["commit", "-m", "Start"]);
    // As git checks out on Windows.
    git(&["clone", "-c", "core.autocrlf=true", ".", "../a clone"]);

    let clone = scratch.path().join("a clone");
    assert_holds(&output(&mut wakehost(scratch.path(), &["test", "a clone"]), 0), &["1 passed, 0 failed"]);
    assert_eq!(git(&["-C", "../a clone", "status", "--short"]), "?? Cargo.lock\n");
    assert!(clone.join(".wakehost/docs/scenarios.md").exists());

    let built = || fs::metadata(clone.join("app.wasm")).unwrap().modified().unwrap();
    let first = built();
    assert_holds(&output(&mut wakehost(&clone, &["build"]), 0), &["app.wasm is up to date"]);
    fs::write(clone.join("src/lib.rs"), "\nfn f() { nowhere }").unwrap();
    assert_holds(&output(&mut wakehost(&clone, &["build"]), 1), &["cargo failed", "`nowhere`", "lib.rs:2:"]);
    assert_eq!(built(), first);
}

#[test]
fn the_documented_scenario_passes_on_a_new_app() {
    let scratch = scratch();
    output(&mut wakehost(scratch.path(), &["new", "a", "--lang", "c"]), 0);
    let documented = include_str!("../../docs/scenarios.md").split("```").nth(1).unwrap();
    fs::write(scratch.path().join("a/scenarios/documented.toml"), &documented["toml".len()..]).unwrap();
    assert_holds(&output(&mut wakehost(scratch.path(), &["test", "a"]), 0), &["2 passed, 0 failed"]);
}

#[test]
fn every_template_is_whole_and_named_after_its_folder() {
    for lang in LANGUAGES {
        let scratch = scratch();
        output(&mut wakehost(scratch.path(), &["new", "deep/my-app", "--lang", lang]), 0);
        let app = scratch.path().join("deep/my-app");
        let manifest = wakehost::package::Manifest::read(&app, &Default::default()).unwrap();
        assert_eq!((&*manifest.id, &*manifest.name), ("my-app", "My app"));
        for path in ["AGENTS.md", ".gitignore", "agent.toml", "view/index.html", "scenarios/count.toml"] {
            assert!(app.join(path).is_file(), "the {lang} template has no {path}");
        }
        for file in
            ignore::Walk::new(&app).map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
        {
            let text = fs::read_to_string(&file).unwrap();
            assert!(!text.contains("{{id") && !text.contains("{{name}}"), "{file:?} is not filled in");
        }
    }
}

#[test]
fn no_local_link_in_an_apps_docs_is_dead() {
    let scratch = scratch();
    output(&mut wakehost(scratch.path(), &["new", "a", "--lang", "c"]), 0);
    let (docs, mut links) = (scratch.path().join("a/.wakehost/docs"), Vec::new());
    for page in fs::read_dir(&docs).unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(text) = fs::read_to_string(&page) else { continue };
        let prose: String = text.split("```").step_by(2).collect();
        let targets = prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.contains(':')) {
            assert!(docs.join(target).exists(), "{page:?} links to {target}");
            links.push(target.to_owned());
        }
    }
    assert!(links.contains(&"contract.md".into()));
}

#[test]
fn a_missing_toolchain_is_named_with_the_command_that_installs_it() {
    let scratch = scratch();
    for (lang, tool) in LANGUAGES.into_iter().zip(["cargo", "node", "python", "go", "clang"]) {
        output(&mut wakehost(scratch.path(), &["new", lang, "--lang", lang]), 0);
        let said = output(wakehost(scratch.path(), &["build", lang]).env("PATH", scratch.path()), 1);
        assert_holds(&said, &[&format!("`{tool}"), "is not on the PATH. Install it with:\n    "]);
    }
}

#[test]
fn new_overwrites_nothing_and_needs_a_name_that_is_an_id() {
    let scratch = scratch();
    let new = |name, status| output(&mut wakehost(scratch.path(), &["new", name, "--lang", "c"]), status);
    assert_holds(&new("Word Chain", 1), &["becomes the app's id", "Try word-chain"]);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);

    fs::create_dir_all(scratch.path().join("mine/.git")).unwrap();
    new("mine", 0);
    fs::write(scratch.path().join("mine/wakehost.toml"), "edited").unwrap();
    assert_holds(&new("mine", 1), &["mine is not empty"]);
    assert_eq!(fs::read_to_string(scratch.path().join("mine/wakehost.toml")).unwrap(), "edited");

    let wrong_usage = output(&mut wakehost(scratch.path(), &["new", "other", "--lang", "cobol"]), 2);
    assert_holds(&wrong_usage, &["rust, ts, python, go, c"]);
}

#[test]
fn build_leaves_a_ready_component_alone_and_says_what_an_empty_folder_lacks() {
    let app = AppFolder::new("id = 'a'\nversion = '0.1.0'", "ready");
    output(&mut wakehost(app.path(), &["build"]), 0);
    assert_eq!(fs::read_dir(app.path()).unwrap().count(), 2);

    fs::remove_file(app.path().join("app.wasm")).unwrap();
    assert_holds(&output(&mut wakehost(app.path(), &["build"]), 1), &["no source", "Cargo.toml", "go.mod"]);
    let app = app.with("wakehost.toml", "id = 'a'\nverison = '0.1.0'");
    let said = output(&mut wakehost(app.path(), &["build"]), 1);
    assert_holds(
        &said,
        &["error[bad_manifest]", "wakehost.toml:2: unknown key `verison`: did you mean `version`?"],
    );
}

#[test]
fn pack_gives_the_same_bytes_and_the_digest_that_check_reports() {
    let (app, out) = (AppFolder::probe("probe", ""), scratch());
    let packed = output(&mut wakehost(out.path(), &["pack", app.path().to_str().unwrap()]), 0);
    output(wakehost(app.path(), &["pack", ".", "-o"]).arg(out.path().join("again")), 0);
    let [first, second] =
        ["probe-0.1.0.wakeapp", "again"].map(|name| fs::read(out.path().join(name)).unwrap());
    assert!(first == second);

    let digest = packed.split_whitespace().last().unwrap();
    assert_eq!(digest.len(), 64);
    assert_holds(&output(&mut wakehost(out.path(), &["check", "again"]), 0), &[digest]);
    assert_holds(
        &output(&mut wakehost(app.path(), &["pack", "-o", "no/such"]), 1),
        &["cannot write no/such"],
    );
}
