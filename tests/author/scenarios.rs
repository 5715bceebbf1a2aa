//! `test`, on the probe. The scenarios in `passing/` use every action and check.

use std::fs;
use std::path::{Path, PathBuf};

use super::{assert_holds, output, wakehost};
use crate::harness::{AppFolder, root};

const MANIFEST: &str = r#"
    [asks]
    http = ["https://ci.example.com"]
    transcripts = true
    [monitors.watch]
    every = "100ms"
    tools = ["t1"]
"#;

fn probe() -> AppFolder {
    AppFolder::probe("probe", MANIFEST)
}

fn passing() -> PathBuf {
    root().join("tests/author/passing")
}

/// Runs scenarios that must all fail, and gives each with its report.
fn reports(head: &str, scenarios: &[&str]) -> String {
    let name = |index: usize| format!("scenarios/{index:02}.toml");
    let add = |app: AppFolder, (index, text)| app.with(&name(index), format!("{head}{text}"));
    let app = scenarios.iter().enumerate().fold(probe(), add);
    let said = output(&mut wakehost(app.path(), &["test"]), 1).replace(r".\scenarios\", "./scenarios/");
    assert_holds(&said, &[&format!("\n0 passed, {} failed", scenarios.len())]);
    let reports = said.split("FAILED").skip(1).map(|report| report.split("\n\n").nth(1).unwrap());
    let quoted = scenarios.iter().map(|text| text.replace('\n', "\n> "));
    quoted.zip(reports).map(|(text, report)| format!("> {text}\n{report}\n\n")).collect()
}

#[test]
fn every_action_and_check_can_pass() {
    let said = output(wakehost(probe().path(), &["test", "--scenarios"]).arg(passing()), 0);
    let count = fs::read_dir(passing()).unwrap().count();
    assert_holds(&said, &[&format!("\n{count} passed, 0 failed")]);
}

#[test]
fn a_scenario_with_a_bom_crlf_and_spaces_in_its_path_gives_the_same_result() {
    let windows =
        |path: &Path| format!("\u{feff}{}", fs::read_to_string(path).unwrap().replace('\n', "\r\n"));
    let app = probe();
    let manifest = windows(&app.path().join("wakehost.toml"));
    let app = (app.with("wakehost.toml", manifest))
        .with("scenarios/my örigin.toml", windows(&passing().join("origin.toml")))
        .with("scenarios/my values.toml", windows(&passing().join("values.toml")))
        .with("scenarios/wrong.toml", "\u{feff}[[step]]\r\n\r\nopne = 'chat'\r\n");
    let said = output(wakehost(root(), &["test"]).arg(app.path()), 1);
    assert_holds(
        &said,
        &["ok      my örigin.toml", "wrong.toml:3: unknown key `opne`", "2 passed, 1 failed"],
    );
    assert_holds(&output(&mut wakehost(app.path(), &["test", ".", "values"]), 0), &["1 passed, 0 failed"]);
    assert_holds(&output(&mut wakehost(app.path(), &["test", ".", "other"]), 1), &["holds no scenario"]);
}

#[test]
fn a_failure_shows_its_line_and_expected_beside_found() {
    let wake = "route = 'POST /'\nbody = [{ op = 'wake', user = 'user', session = 'chat', message = 'Go' }]\n[[step]]\n";
    let publish = "route = 'POST /'\nbody = [{ op = 'publish', name = 'a', data = '1' }]\n[[step]]\n";
    let failing = [
        "route = 'POST /echo'\nbody = \"one\\ntwo\"\nequals = 'one'",
        "route = 'POST /echo'\nbody = 'one'\ncontains = ['on', 'two']",
        "route = 'POST /echo'\nbody = \"\\u001b[2J\"\nabsent = ['x', 'J']",
        "route = 'POST /echo'\nbody = 'one'\nmatches = '^\\d+$'",
        "route = 'POST /echo'\nbody = 'one'\njson = 1",
        "route = 'POST /echo'\nbody = { a = [1, { b = 2 }] }\njson = { a = [1, { b = 3 }] }",
        "route = 'POST /echo'\nbody = { a = [1, 2] }\njson = { a = [1] }",
        "route = 'POST /echo'\nbody = {}\njson = { a = '${null}' }",
        "route = 'POST /echo'\nbody = 1\njson = '${null}'",
        "route = 'POST /echo'\nbody = { a = 1 }\ncapture = { b = '/b' }",
        "route = 'POST /echo'\nbody = '${i}'\nrepeat = 5\nabsent = '3'",
        "route = 'POST /echo'\nstatus = 404",
        "route = 'POST /'\nbody = [{ op = 'respond', status = 409, body = 'Taken' }]",
        "route = 'POST /'\nbody = [{ op = 'allocate', bytes = 1048576 }]\nrepeat = 5\nmemory-growth = '1MiB'",
        "wake = true",
        &format!("{wake}wake = false"),
        &format!("{wake}wake = true\ntools = ['t1']"),
        &format!("{wake}wake = true\nkey = 'k'"),
        "tool = 't1'\nerror = true",
        "tool = 't1'\narguments = { program = [{ op = 'result', text = 'No', isError = true }] }",
        "tool = 't1'\narguments = { program = [{ op = 'result', isError = true }] }\nerror = 'trap'",
        "tool = 't1'\narguments = { program = [{ op = 'result', structured = { a = 'x' } }] }\nabsent = 'x'",
        "tool = 't1'\nterminate = true",
        "tool = 't1'\narguments = { a = 1 }\nshown = { a = '[sealed]' }",
        &format!("{publish}event = 'b'"),
        &format!("{publish}no-event = 'a'"),
        "stored = 'a'",
        "route = 'POST /'\nbody = [{ op = 'set', key = 'a', value = '1' }]\n[[step]]\nstored = 'a'\nmissing = true",
        "poll = 'watch'\nerror = true",
        "requested = '/status'",
        "route = 'POST /echo'\nbody = 'a b'\nequals = 'a\u{a0}b'",
    ];
    insta::assert_snapshot!(reports("[[step]]\nopen = 'chat'\n[[step]]\n", &failing));
}

#[test]
fn a_wrong_scenario_is_shown_with_its_line_and_the_cause() {
    let wrong = [
        "",
        "[[steps]]",
        "[step]\nopen = 'chat'",
        "[[step]]\nopen = chat",
        "[[step]]\nequals = 'x'",
        "[[step]]\nroute = 'GET /'\nopen = 'chat'",
        "[[step]]\nroute = 'GET /'\ncontain = 'x'",
        "[[step]]\nopen = 'chat'\nequals = 'x'",
        "[[step]]\nwake = false\ncontains = 'x'",
        "[[step]]\nstored = 'a'\nmissing = true\nequals = 'x'",
        "[[step]]\nlog = false",
        "[[step]]\nlog = true\nrepeat = 0",
        "[[step]]\nlog = true\nmemory-growth = '1MiB'",
        "[[step]]\nlog = true\nmatches = '('",
        "[[step]]\nlog = true\ncontains = '${game}'",
        "[[step]]\nrestart = 'server'",
        "[[step]]\nroute = 'GET /'",
        "[[step]]\nopen = 'chat'\n[[step]]\nroute = '/move'",
        "[[step]]\nopen = 'chat'\n[[step]]\nwake = false\nsession = 'other'",
        "[[step]]\nopen = 'chat'\n[[step]]\nfinish = true",
        "[[step]]\nview = 'alone'\n[[step]]\ntool = 't1'",
        "[[step]]\nopen = 'chat'\nscreenshot = '../a.png'",
        "[limits]\nslot = 1\n[[step]]\nlog = true",
        "\n[grants]\nhtp = []\n[[step]]\nlog = true",
        "\n[settings]\nunknown = 'x'\n[[step]]\nlog = true",
    ];
    insta::assert_snapshot!(reports("", &wrong));
}

#[test]
fn a_failure_shows_the_panic_from_the_apps_log() {
    let steps = "[[step]]\nopen = 'chat'\n[[step]]\nroute = 'POST /'\nbody = [{ op = 'panic', message = 'no board' }]";
    let said = output(&mut wakehost(probe().with("scenarios/a.toml", steps).path(), &["test"]), 1);
    assert_holds(
        &said,
        &["a.toml:4:", "found: 500", "\"code\":\"trap\"", "The end of the app's log:", "no board"],
    );
}

#[test]
fn a_screenshot_shows_the_page_once_it_has_drawn_its_state() {
    let page = r#"<!doctype html><script type="module">
        import { api, onRefresh } from "./wakehost.js";
        onRefresh(async () => {
          const answer = await api.post("", [{ op: "get", key: "colour" }]);
          // As on a slow machine.
          await new Promise((resolve) => setTimeout(resolve, 2000));
          [document.documentElement.style.background] = JSON.parse(answer);
        });
    </script>"#;
    let step = |(colour, name)| {
        let body = format!("[{{ op = 'set', key = 'colour', value = '{colour}' }}]");
        format!("[[step]]\nroute = 'POST /'\nbody = {body}\nscreenshot = '{name}.png'\n")
    };
    let steps = [("red", "red"), ("blue", "blue")].map(step).concat();
    let app = probe()
        .with("view/index.html", page)
        .with("scenarios/a.toml", format!("[[step]]\nopen = 'chat'\n{steps}"));
    assert_holds(&output(&mut wakehost(app.path(), &["test"]), 0), &["saved ", "blue.png"]);
    let [red, blue] = ["red.png", "blue.png"]
        .map(|name| fs::read(app.path().join(".wakehost/screenshots").join(name)).unwrap());
    assert!(red.starts_with(b"\x89PNG") && blue.starts_with(b"\x89PNG") && red != blue);

    #[cfg(target_os = "linux")]
    assert_holds(
        &output(wakehost(app.path(), &["test"]).env("PATH", ""), 1),
        &["a.toml:6:", "apt install chromium"],
    );
}
