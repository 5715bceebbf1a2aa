//! A guest that breaks the canonical ABI traps its own call, and never the host.

use proptest::prelude::*;
use serde_json::json;
use wakehost::{AppState, Code};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

use super::generated::seeded;
use super::stage::{MONITORS, Stage, refused};
use crate::harness::{AppFolder, Scratch, post, root};

// The actions and addresses of `lawless.wat`.
const RETURN: u32 = 1;
const LATER: u32 = 2;
const SET: u32 = 3;
const LOG: u32 = 4;
const PUBLISH: u32 = 5;
const WAKE: u32 = 6;
const ALLOCATE: u32 = 7;
const TEXT: u32 = 256;
const NOT_UTF8: u32 = 320;
const SURROGATE: u32 = 324;
const ROOM: u32 = 512;
/// The third word of the body.
const REST: u32 = 1032;
const END: u32 = 65_536;
const HUGE: u32 = u32::MAX;

/// The lawless guest, as a component that differs from those with another label.
pub fn app(label: &str) -> AppFolder {
    let text = include_str!("../guests/lawless/lawless.wat").replace("LABEL", label);
    let mut module = wat::parse_str(text).unwrap();
    let mut wit = wit_parser::Resolve::default();
    let (package, _) = wit.push_dir(root().join("wit")).unwrap();
    let world = wit.select_world(&[package], Some("mini-app")).unwrap();
    embed_component_metadata(&mut module, &wit, world, StringEncoding::UTF8).unwrap();
    let component = ComponentEncoder::default().module(&module).unwrap().encode().unwrap();
    AppFolder::new(&format!("id = 'probe'\nversion = '0.1.0'\n{}", MONITORS.replace("t2", "t1")), component)
}

async fn stage() -> Stage {
    let host = Scratch::with(|builder| builder.manual_polls()).await;
    let app = host.install(app("LABEL")).await.unwrap();
    let chat = host.session("chat-1", "user-1").await.unwrap();
    Stage { tab: chat.open(&app).await.unwrap(), app, chat, host }
}

/// Sends these words, and gives the error's code, if any. Asserts that only a call with none commits.
async fn send(stage: &Stage, words: &[u32]) -> Option<Code> {
    let body: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let before = stage.app.stored("t1").await.unwrap();
    let code = stage.tab.route(post("/", body.clone())).await.err().map(|error| error.code);
    let expected = if code.is_none() { Some(body.into()) } else { before };
    assert_eq!(stage.app.stored("t1").await.unwrap(), expected, "{words:?}");
    code
}

/// Asserts that the first case is lawful, that each other traps, and that the next call works.
async fn only_the_first_is_lawful(cases: &[&[u32]]) {
    let stage = stage().await;
    for broken in &cases[1..] {
        assert_eq!(send(&stage, cases[0]).await, None);
        assert_eq!(send(&stage, broken).await, Some(Code::Trap), "{broken:?}");
    }
    assert_eq!(send(&stage, &[]).await, None);
}

#[tokio::test]
async fn a_broken_result_of_a_route_traps() {
    only_the_first_is_lawful(&[
        &[RETURN, REST, 0, 200, 0, 0, TEXT, 2],
        &[RETURN, END],
        &[RETURN, HUGE - 3],
        &[RETURN, 65],
        &[RETURN, REST, 2],
        &[RETURN, REST, 1, NOT_UTF8, 2],
        &[RETURN, REST, 1, SURROGATE, 3],
        &[RETURN, REST, 0, 200, 0, 0, END - 1, 2],
        &[RETURN, REST, 0, 200, 0, 0, HUGE, 2],
        &[RETURN, REST, 0, 200, 0, 0, 0, HUGE],
        &[RETURN, REST, 0, 200, 0, 1 << 28, 0, 0],
        &[RETURN, REST, 0, 200, 1, 1, 0, 0],
        &[RETURN, REST, 0, 200, REST + 24, 1, 0, 0, TEXT, 2, NOT_UTF8, 2],
    ])
    .await;
}

#[tokio::test]
async fn broken_arguments_of_an_import_trap() {
    only_the_first_is_lawful(&[
        &[SET, TEXT, 1, TEXT, 2, ROOM],
        &[SET, NOT_UTF8, 2, TEXT, 2, ROOM],
        &[SET, END, 1, TEXT, 2, ROOM],
        &[SET, TEXT, 1, TEXT, HUGE, ROOM],
        &[SET, TEXT, 1, TEXT, 2, END],
        &[SET, TEXT, 1, TEXT, 2, ROOM + 1],
    ])
    .await;
    only_the_first_is_lawful(&[&[LOG, 3, TEXT, 2], &[LOG, 4, TEXT, 2], &[LOG, 0, TEXT, HUGE >> 1]]).await;
    only_the_first_is_lawful(&[
        &[PUBLISH, 2, TEXT, 2, TEXT, 2, TEXT, 2],
        &[PUBLISH, 3, TEXT, 2, TEXT, 2, TEXT, 2],
        &[PUBLISH, 2, SURROGATE, 3, TEXT, 2, TEXT, 2],
    ])
    .await;
    only_the_first_is_lawful(&[
        &[WAKE, TEXT, 2, 1, TEXT, 2, TEXT, 2, 160, 1, 1, TEXT, 2],
        &[WAKE, TEXT, 2, 2, TEXT, 2, TEXT, 2, 160, 1, 1, TEXT, 2],
        &[WAKE, TEXT, 2, 1, TEXT, 2, NOT_UTF8, 2, 160, 1, 1, TEXT, 2],
        &[WAKE, TEXT, 2, 1, TEXT, 2, TEXT, 2, 160, HUGE, 1, TEXT, 2],
        &[WAKE, TEXT, 2, 1, TEXT, 2, TEXT, 2, 161, 1, 1, TEXT, 2],
        &[WAKE, TEXT, 2, 1, TEXT, 2, TEXT, 2, 160, 1, HUGE, TEXT, 2],
    ])
    .await;
}

#[tokio::test]
async fn an_allocation_outside_the_memory_traps() {
    only_the_first_is_lawful(&[&[ALLOCATE, END - 8], &[ALLOCATE, END - 7], &[ALLOCATE, HUGE]]).await;
}

#[tokio::test]
async fn a_broken_result_of_a_tool_load_notice_or_poll_fails_that_call_alone() {
    let stage = stage().await;
    let broken: [&[u32]; 3] = [&[LATER, END], &[LATER, REST, 2], &[LATER, REST, 1, NOT_UTF8, 2]];
    for (round, words) in broken.into_iter().enumerate() {
        send(&stage, words).await;
        assert_eq!(stage.tool("t1", json!([])).await.code, Some(Code::Trap));
        send(&stage, words).await;
        let session = stage.scoped(&format!("doomed-{round}"), "red").await;
        assert!(session.open(&stage.app).await.is_err());
        send(&stage, words).await;
        session.delete().await.unwrap();
        refused(stage.app.poll("watch").await, Code::Trap, &[]);
        assert_eq!(stage.tool("t1", json!([])).await.code, None);
    }
    assert_eq!((stage.app.status().state, stage.app.status().traps), (AppState::Running, 12));
}

#[test]
fn any_words_at_all_give_a_response_or_an_error() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let stage = runtime.block_on(stage());
    let addresses = vec![160, 200, TEXT, NOT_UTF8, ROOM, REST, REST + 24, END - 4, END, HUGE >> 1, HUGE];
    let word = prop_oneof![6 => 0..3u32, 3 => prop::sample::select(addresses), 1 => any::<u32>()];
    let actions =
        prop::sample::select(vec![vec![RETURN, REST], vec![SET], vec![LOG], vec![PUBLISH], vec![WAKE]]);
    seeded(300, (actions, prop::collection::vec(word, 0..13)), |(action, arguments)| {
        let code = runtime.block_on(send(&stage, &[action, arguments].concat()));
        assert!(matches!(code, None | Some(Code::Trap | Code::GuestError)), "{code:?}");
    });
}
