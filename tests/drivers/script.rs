//! The scripted agent.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};
use wakehost::drivers::{Failure, Finish, Script, Scripted};

use super::{Chat, answer};
use crate::harness::root;

fn read(text: &str) -> Result<Option<Script>, Failure> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(Script::FILE), text).unwrap();
    Script::read(folder.path())
}

fn scripted(text: &str) -> Scripted {
    let agent = Scripted::default();
    agent.set("probe", read(text).unwrap());
    agent
}

/// The updates of a wake that the script answers without failing.
async fn woken(chat: &Chat, script: &str, message: &str) -> Vec<Value> {
    let (ended, updates) = answer(&scripted(script), chat.wake(message).await, "").await;
    assert_eq!(ended, Ok(Finish::Done));
    updates
}

fn said(updates: &[Value]) -> Vec<&str> {
    updates.iter().filter_map(|update| update["text"].as_str()).collect()
}

#[tokio::test]
async fn a_pick_is_any_option_within_its_group_and_no_other() {
    let chat = Chat::new().await;
    let script = r#"[[rules]]
        wake = '(?m)^Free: (?<cell>.*)'
        pick.cell = '\d'
        say = "{cell}""#;
    let mut picked = BTreeSet::new();
    // Sixty rounds all miss one of two options once in 10^17 runs.
    for _ in 0..60 {
        picked.insert(said(&woken(&chat, script, "I took 5.\nFree: 3 7\nRound 1").await).concat());
    }
    assert_eq!(Vec::from_iter(picked), ["3", "7"]);
}

#[tokio::test]
async fn a_rule_with_nothing_to_pick_gives_way_to_the_next() {
    let chat = Chat::new().await;
    let script = r#"[[rules]]
        wake = ''
        pick.move = '\S+#'
        say = "mate {move}"
        [[rules]]
        wake = ''
        pick.move = '(?<from>\w\d)-(?<to>\w\d)'
        say = "{{{from}}} to {to}""#;
    assert_eq!(said(&woken(&chat, script, "e2-e4 Qh4#").await), ["mate Qh4#"]);
    assert_eq!(said(&woken(&chat, script, "e2-e4").await), ["{e2} to e4"]);
}

#[tokio::test]
async fn arguments_take_the_types_of_the_schema() {
    let script = r#"[[rules]]
        wake = '(?<n>\d+) (?<flag>\w+)'
        pick.steps = [[{ op = "count" }]]
        call = "act"
        with = { cell = "{n}", cells = ["{n}", 2], move = "{n}", sure = "{flag}", program = "{steps}" }"#;
    let updates = woken(&Chat::new().await, script, "12 true").await;
    let arguments =
        json!({ "cell": 12, "cells": [12, 2], "move": "12", "sure": true, "program": [{ "op": "count" }] });
    assert_eq!(updates[0]["arguments"], arguments);
    assert_eq!(updates[1]["output"]["text"], "[1]");
}

#[tokio::test]
async fn text_from_a_wake_is_never_read_as_a_template() {
    let script = "[[rules]]\nwake = '(?<all>.*)'\nsay = '<{all}>'";
    assert_eq!(said(&woken(&Chat::new().await, script, "{all} {{ $1").await), ["<{all} {{ $1>"]);
}

#[tokio::test]
async fn a_script_does_not_say_what_it_seals() {
    let script = r#"[[rules]]
        wake = ''
        pick.throw = ["scissors"]
        say = "I throw {throw}."
        call = "act"
        with = { hand = "{throw}" }"#;
    let updates = woken(&Chat::new().await, script, "Your throw").await;
    assert_eq!(said(&updates), ["I throw [sealed]."]);
    assert!(!json!(updates).to_string().contains("scissors"));
}

#[tokio::test]
async fn results_and_errors_set_off_rules_until_one_terminates() {
    let script = r#"[[rules]]
        wake = ''
        call = "act"
        with.program = [{ op = "result", text = "place first", isError = true }]
        [[rules]]
        error = 'place first'
        call = "act"
        with.program = [{ op = "result", text = "placed" }]
        [[rules]]
        result = 'placed'
        call = "act"
        with.program = [{ op = "result", text = "fired", terminate = true }]
        [[rules]]
        result = ''
        say = "too late""#;
    let updates = woken(&Chat::new().await, script, "Go").await;
    let results: Vec<_> = updates.iter().filter_map(|update| update["output"]["text"].as_str()).collect();
    assert_eq!(results, ["place first", "placed", "fired"]);
    assert_eq!(said(&updates), [""; 0]);
}

#[tokio::test]
async fn rules_that_feed_each_other_are_stopped() {
    let chat = Chat::new().await;
    let agent = scripted("[[rules]]\nwake = ''\nresult = ''\ncall = 'act'");
    let (ended, updates) = answer(&agent, chat.wake("Go").await, "").await;
    assert!(ended.unwrap_err().0.contains("made 16 calls"));
    assert_eq!(updates.len(), 2 * 16);
}

#[tokio::test]
async fn a_persons_message_has_rules_of_its_own() {
    let chat = Chat::new().await;
    let agent =
        scripted("[[rules]]\nwake = ''\nsay = 'woken'\n[[rules]]\nmessage = 'hello'\nsay = 'greeted'");
    assert_eq!(said(&answer(&agent, chat.persons_turn().await, "hello there").await.1), ["greeted"]);
    let (ended, _) = answer(&agent, chat.persons_turn().await, "goodbye").await;
    assert_eq!(ended.unwrap_err().0, "no `message` rule in agent.toml applies to this message");
}

#[tokio::test]
async fn calling_a_tool_that_the_app_lacks_fails_the_turn() {
    let chat = Chat::new().await;
    let (ended, _) = answer(&scripted("[[rules]]\nwake = ''\ncall = 'fly'"), chat.wake("Go").await, "").await;
    assert_eq!(ended.unwrap_err().0, "agent.toml calls `fly`, and probe offers no such tool");
}

#[test]
fn a_wrong_script_is_refused_with_its_line_and_cause() {
    for (rule, line, cause) in [
        ("wake = '('\nsay = ''", 5, "unclosed group"),
        ("wake = ''\ncal = 'act'", 6, "`call`"),
        ("wake = ''\npick.x = []\nsay = ''", 6, "at least one item"),
        ("wake = ''\nsay = '{cell}'", 4, "`{cell}` has no value"),
        ("wake = '(?<a>.)'\nmessage = ''\ncall = 'act'\nwith.x = ['{a}']", 4, "`{a}` has no value"),
        ("say = 'hello'", 4, "never applies"),
        ("wake = ''", 4, "needs a `call`"),
    ] {
        let error = read(&format!("[[rules]]\nwake = ''\nsay = ''\n[[rules]]\n{rule}")).unwrap_err().0;
        assert!(error.contains(&format!("agent.toml:{line}:")) && error.contains(cause), "{error}");
    }
}

#[test]
fn the_scripts_in_the_manual_are_valid_also_with_a_bom_and_crlf() {
    let manual = fs::read_to_string(root().join("docs/workbench.md")).unwrap();
    let blocks = manual.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap());
    let scripts: Vec<_> = blocks.filter(|block| block.contains("[[rules]]")).collect();
    assert_eq!(scripts.len(), 3);
    for script in scripts {
        let lines: Vec<_> = script.lines().collect();
        assert!(read(&format!("\u{feff}{}", lines.join("\r\n"))).unwrap().is_some());
    }
}
