//! `check`.

use std::fs;

use super::{assert_holds, output, wakehost};
use crate::harness::AppFolder;

#[test]
fn check_prints_tools_monitors_settings_and_asks() {
    let more = r#"
        [asks]
        http = ["https://ci.example.com"]
        agents = { tools = ["search"] }
        transcripts = true
        connectors = true
        [settings.token]
        description = "\u001b[2JA token\nAsks for: none"
        secret = true
        [monitors.builds]
        every = "90s"
        tools = ["t1", "t9"]
    "#;
    let app = AppFolder::probe("watch", more);
    let said = output(&mut wakehost(app.path(), &["check"]), 0);
    assert_holds(&said, &["watch 0.1.0 (watch) is valid\n", "Page    view/index.html\n", "\n  watch__t8\n"]);
    insta::assert_snapshot!(said[said.find("Monitors:").unwrap()..]);
}

#[test]
fn check_builds_nothing() {
    let app = AppFolder::probe("probe", "").with("Cargo.toml", "");
    fs::remove_file(app.path().join("app.wasm")).unwrap();
    assert_holds(
        &output(&mut wakehost(app.path(), &["check"]), 1),
        &["error[bad_package]", "`wakehost build`"],
    );
    assert!(!app.path().join(".wakehost").exists());
}

#[test]
fn check_refuses_what_is_no_component() {
    for component in
        [&b"<html>"[..], &wat::parse_str("(module)").unwrap(), &wat::parse_str("(component)").unwrap()]
    {
        let app = AppFolder::new("id = 'a'\nversion = '0.1.0'", component);
        assert_holds(&output(&mut wakehost(app.path(), &["check"]), 1), &["error[bad_component]"]);
    }
}
