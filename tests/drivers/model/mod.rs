//! The model loop, against a mock of each provider. `tests/browser/model.test.mjs` has a real model.

mod example;
mod faults;
mod history;
mod mock;

use serde_json::{Value, json};
use wakehost::drivers::{Finish, ModelOptions, Update, drive};

use self::mock::Dialect::{Gemini, OpenAi};
use self::mock::{DIALECTS, Mock, unfinished};
use super::{Chat, Private, answer, kinds, returning};
use crate::harness::{run, soon};

#[tokio::test]
async fn each_provider_gets_the_frame_the_turns_tools_the_key_and_the_results() {
    let chat = Chat::new().await;
    for dialect in DIALECTS {
        let mock = Mock::new(dialect).await;
        mock.then(dialect.reply(&[
            dialect.text("Let me "),
            dialect.text("see."),
            dialect.call(0, returning("forty-two", false)),
        ]));
        let (ended, updates) = chat.ask(&mock.model(ModelOptions::default()).await, "Your move").await;
        assert_eq!(ended, Ok(Finish::Done), "{dialect:?}");
        assert_eq!(kinds(&updates), ["text", "text", "call", "result", "text"]);

        let [first, second] = &mock.requests()[..] else { panic!("{dialect:?} did not get two requests") };
        let (path, header, key, tool, result) = [
            (
                "/v1/chat/completions",
                "authorization",
                "Bearer the-key",
                "/tools/0/function",
                "/messages/3/content",
            ),
            ("/v1/messages", "x-api-key", "the-key", "/tools/0", "/messages/2/content/0/content"),
            (
                "/v1/models/mock:streamGenerateContent",
                "x-goog-api-key",
                "the-key",
                "/tools/0/functionDeclarations/0",
                "/contents/2/parts/0/functionResponse/response/content",
            ),
        ][dialect as usize];
        assert_eq!((first.uri.path(), first.headers[header].to_str().unwrap()), (path, key));
        assert!(first.body.to_string().contains("It names no answer tool.]\\n> Your move"));
        assert_eq!(first.body.pointer(tool).unwrap()["name"], "probe__act");
        assert_eq!(second.body.pointer(result).unwrap(), "forty-two");
        assert_eq!(second.body.to_string().contains("\"signed\""), dialect == Gemini);
    }
    chat.hears(3, "answered").await;
}

#[tokio::test]
async fn each_turn_is_offered_its_own_tools() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    let model = mock.model(ModelOptions::default()).await;
    chat.ask(&model, "Go").await.0.unwrap();
    assert_eq!(mock.last()["tools"][0]["function"]["parameters"]["properties"]["cell"]["type"], "integer");
    let without_chips = wakehost::Message { chips: Some(Vec::new()), ..Default::default() };
    answer(&model, chat.session.begin_turn(without_chips).await.unwrap(), "Hello").await.0.unwrap();
    assert_eq!(mock.last()["tools"], Value::Null);
}

#[tokio::test]
async fn text_shows_before_the_reply_ends_and_cancelling_closes_the_request() {
    let chat = Chat::new().await;
    for dialect in DIALECTS {
        let mock = Mock::new(dialect).await;
        let (reply, open) = unfinished(dialect.text("Thinking"));
        let model = mock.then(reply).model(ModelOptions::default()).await;
        let (turn, shown) = (chat.wake("Go").await, tokio::sync::Notify::new());
        let report = |_: Update| shown.notify_one();
        let stop = async {
            shown.notified().await;
            chat.host.finish_turn(turn.id()).await.unwrap();
        };
        let (ended, ()) =
            soon("the end", async { tokio::join!(drive(&model, &turn, "Go", &report), stop) }).await;
        assert_eq!(ended, Ok(Finish::Cancelled));
        soon("the request to close", open.closed()).await;
    }
}

#[tokio::test]
async fn terminate_ends_the_turn_after_its_batch_with_no_further_request() {
    let chat = Chat::new().await;
    for dialect in DIALECTS {
        let mock = Mock::new(dialect).await;
        mock.then(
            dialect.reply(&[dialect.call(0, returning("a", true)), dialect.call(1, returning("b", false))]),
        );
        let (ended, updates) = chat.ask(&mock.model(ModelOptions::default()).await, "Go").await;
        assert_eq!((ended, mock.requests().len()), (Ok(Finish::Done), 1));
        assert_eq!(kinds(&updates), ["call", "result", "call", "result"]);
    }
}

#[tokio::test]
async fn the_model_corrects_invalid_arguments_and_no_update_holds_a_sealed_one() {
    let chat = Chat::new().await;
    for dialect in DIALECTS {
        let mock = Mock::new(dialect).await;
        mock.then(dialect.reply(&[dialect.call(0, json!({ "hand": "scissors", "cell": "five" }))]));
        // Gemini's arguments are JSON however wrong they are.
        let broken = if dialect == Gemini { r#"["scissors"]"# } else { r#"{"hand": "scissors"# };
        mock.then(dialect.reply(&[dialect.call(0, broken)]));
        mock.then(dialect.reply(&[dialect.call(0, json!({ "hand": "scissors", "cell": 5, "program": [] }))]));
        let (ended, updates) = chat.ask(&mock.model(ModelOptions::default()).await, "Go").await;
        assert_eq!(ended, Ok(Finish::Done));
        assert_eq!([1, 3, 5].map(|at| updates[at]["output"]["isError"] == true), [true, true, false]);
        assert!(!json!(updates).to_string().contains("scissors"));
        assert!(mock.requests()[1].body.to_string().contains("Error: invalid arguments for probe__act"));
        let (place, empty) = [
            ("/messages/4/tool_calls/0/function/arguments", json!("{}")),
            ("/messages/3/content/0/input", json!({})),
            ("/contents/3/parts/0/functionCall/args", json!({})),
        ][dialect as usize]
            .clone();
        assert_eq!(mock.last().pointer(place), Some(&empty), "{}", mock.last());
    }
}

#[tokio::test]
async fn an_image_is_shown_for_one_step_and_structure_stands_in_for_text() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    let media = json!([["image/png", "png"], ["audio/wav", "wave"]]);
    let result = json!({ "op": "result", "text": "", "structured": { "a": 1 }, "media": media });
    mock.then(OpenAi.reply(&[OpenAi.call(0, json!({ "program": [result] }))]));
    let model = mock.model(ModelOptions::default()).await;
    chat.ask(&model, "Go").await.0.unwrap();
    let messages = &mock.last()["messages"];
    assert_eq!(
        messages[3]["content"],
        "{\"a\":1}\n[An image follows.]\n[4 bytes of audio/wav, which you cannot see.]"
    );
    assert_eq!(messages[4]["content"][1]["image_url"]["url"], "data:image/png;base64,cG5n");
    chat.ask(&model, "Again").await.0.unwrap();
    assert!(!mock.last().to_string().contains("cG5n"));
}

#[tokio::test]
async fn a_private_sessions_model_is_asked_at_the_same_address() {
    let (chat, mock) = (Chat::new().await, Mock::new(Gemini).await);
    let model = mock.model(ModelOptions::default()).await;
    drive(&model, &Private::new(&chat, "small").await, "Go", &|_| {}).await.unwrap();
    let failure = drive(&model, &Private::new(&chat, "../files").await, "Go", &|_| {}).await.unwrap_err();
    assert_eq!(failure.0, r#""../files" is not the name of a model"#);
    let paths: Vec<_> = mock.requests().iter().map(|request| request.uri.path().to_owned()).collect();
    assert_eq!(paths, ["/v1/models/small:streamGenerateContent"]);
}

#[tokio::test]
async fn a_turn_has_a_limit_of_steps() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    for _ in 0..4 {
        mock.then(OpenAi.reply(&[OpenAi.call(0, returning("again", false))]));
    }
    let (ended, _) = chat.ask(&mock.model(ModelOptions { steps: 3, ..Default::default() }).await, "Go").await;
    assert_eq!(ended.unwrap_err().0, "the model has not finished after 3 steps, which is the limit");
    assert_eq!(mock.requests().len(), 3);
}

#[tokio::test]
async fn the_example_of_the_docs_answers_a_wake() {
    let docs = include_str!("../../../docs/drivers.md").replace('\r', "");
    assert!(docs.contains(&include_str!("example.rs").replace('\r', "")));

    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    mock.then(OpenAi.reply(&[OpenAi.call(0, returning("played", true))]));
    let options = ModelOptions { url: Some(mock.url.clone()), ..Default::default() };
    run(&chat.tab, json!([{ "op": "wake", "user": "user", "session": "chat", "message": "Go" }])).await;
    tokio::select! {
        ended = example::answer_wakes(&chat.host, "any-model", options) => panic!("it ended: {ended:?}"),
        () = chat.hears(1, "answered") => {}
    }
}
