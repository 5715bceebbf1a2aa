//! What a model is sent of earlier turns.

use serde_json::{Value, json};
use wakehost::Message;
use wakehost::drivers::{Agent, Finish, ModelOptions, Update, drive};

use super::mock::Dialect::OpenAi;
use super::mock::{DIALECTS, Mock};
use super::{Chat, answer, returning};
use crate::harness::{Pause, soon};

fn roles(request: &Value) -> Vec<&str> {
    request["messages"].as_array().unwrap().iter().map(|message| message["role"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn each_session_has_its_own_history_until_it_is_forgotten() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    let model = mock.model(ModelOptions::default()).await;
    let other = chat.host.session("other", "user").await.unwrap();
    chat.ask(&model, "One").await.0.unwrap();
    answer(&model, other.begin_turn(Message::default()).await.unwrap(), "Two").await.0.unwrap();
    assert_eq!(roles(&mock.last()), ["system", "user"]);
    chat.ask(&model, "Three").await.0.unwrap();
    assert_eq!(roles(&mock.last()), ["system", "user", "assistant", "user"]);
    model.forget("chat").await;
    chat.ask(&model, "Four").await.0.unwrap();
    assert_eq!(roles(&mock.last()), ["system", "user"]);
}

#[tokio::test]
async fn old_turns_go_whole_and_a_long_result_is_cut() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    let model = mock.model(ModelOptions { history: 2000, ..Default::default() }).await;
    let long = json!({ "program": [{ "op": "result", "text": { "text": "x€", "times": 9000 }, "terminate": true }] });
    for round in 0..6 {
        mock.then(OpenAi.reply(&[OpenAi.call(0, &long)]));
        chat.ask(&model, &format!("Round {round}")).await.0.unwrap();
    }
    let request = mock.last();
    assert_eq!(roles(&request), ["system", "user", "assistant", "tool", "user", "assistant", "tool", "user"]);
    assert!(request["messages"][1]["content"].as_str().unwrap().ends_with("Round 3"));
    let result = request["messages"][3]["content"].as_str().unwrap();
    assert!(result.len() < 550 && result.contains("bytes left out"), "{result}");
}

#[tokio::test]
async fn one_long_turn_keeps_its_prompt_and_its_latest_steps() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    for step in 0..6 {
        mock.then(OpenAi.reply(&[OpenAi.call(0, returning(&step.to_string().repeat(200), false))]));
    }
    chat.ask(&mock.model(ModelOptions { history: 1200, ..Default::default() }).await, "Go").await.0.unwrap();
    assert_eq!(roles(&mock.last()), ["system", "user", "assistant", "tool", "assistant", "tool"]);
    assert_eq!(mock.last()["messages"][5]["content"], "5".repeat(200));
}

#[tokio::test]
async fn a_history_that_the_model_cannot_hold_is_halved() {
    let chat = Chat::new().await;
    let words = [
        "This model's maximum context length is 8192 tokens.",
        "prompt is too long: 200001 tokens > 200000 maximum",
        "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
    ];
    for (dialect, words) in DIALECTS.into_iter().zip(words) {
        let mock = Mock::new(dialect).await;
        let model = mock.model(ModelOptions::default()).await;
        mock.then(dialect.refusal(400, words));
        assert!(chat.ask(&model, "Oldest").await.0.unwrap_err().0.ends_with(words));
        mock.then(dialect.refusal(400, words));
        assert_eq!(chat.ask(&model, "Newest").await.0, Ok(Finish::Done));
        let request = mock.last().to_string();
        assert!(request.contains("Newest") && !request.contains("Oldest"));
    }
}

#[tokio::test]
async fn a_turn_that_is_cancelled_during_a_call_leaves_no_call_without_a_result() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    let pausing = json!({ "program": [{ "op": "pause", "name": "call" }] });
    mock.then(OpenAi.reply(&[OpenAi.call(0, returning("first", false)), OpenAi.call(1, pausing)]));
    let (model, turn) = (mock.model(ModelOptions::default()).await, chat.wake("Go").await);
    let stop = async {
        let pause = Pause::reached(chat.host.state_dir(), "call").await;
        chat.host.finish_turn(turn.id()).await.unwrap();
        pause
    };
    let report = |_: Update| {};
    let (ended, pause) =
        soon("the end", async { tokio::join!(drive(&model, &turn, "Go", &report), stop) }).await;
    assert_eq!(ended, Ok(Finish::Cancelled));
    pause.release();
    chat.ask(&model, "Again").await.0.unwrap();
    let messages = &mock.last()["messages"];
    assert_eq!(messages[3]["content"], "first");
    assert_eq!(messages[4]["tool_call_id"], "call-1");
    assert_eq!(messages[4]["content"], "The turn ended before this call returned.");
}

#[tokio::test]
async fn a_saved_history_outlives_the_model_and_holds_no_sealed_value() {
    let (chat, mock, folder) = (Chat::new().await, Mock::new(OpenAi).await, tempfile::tempdir().unwrap());
    let options = || ModelOptions { folder: Some(folder.path().into()), ..Default::default() };
    mock.then(OpenAi.reply(&[OpenAi.call(0, json!({ "hand": "scissors", "cell": 5 }))]));
    chat.ask(&mock.model(options()).await, "One").await.0.unwrap();
    assert!(mock.last().to_string().contains("scissors"));
    let file = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(!std::fs::read_to_string(&file).unwrap().contains("scissors"));

    chat.ask(&mock.model(options()).await, "Two").await.0.unwrap();
    assert_eq!(roles(&mock.last()), ["system", "user", "assistant", "tool", "assistant", "user"]);
    let arguments = &mock.last()["messages"][2]["tool_calls"][0]["function"]["arguments"];
    assert_eq!(arguments, r#"{"hand":"[sealed]","cell":5}"#);

    std::fs::write(&file, "[{").unwrap();
    chat.ask(&mock.model(options()).await, "Three").await.0.unwrap();
    assert_eq!(roles(&mock.last()), ["system", "user"]);
    mock.model(options()).await.forget("chat").await;
    assert!(!file.exists());
}
