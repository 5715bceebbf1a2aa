//! A provider's failure is the turn's, in words for the person, and the app hears of an unanswered wake.

use std::time::Duration;

use wakehost::drivers::{Finish, Model, ModelOptions};

use super::Chat;
use super::mock::Dialect::OpenAi;
use super::mock::{DIALECTS, Mock, streamed, unfinished};

#[tokio::test]
async fn each_providers_errors_fail_the_turn_with_the_cause_and_the_next_turn_works() {
    for dialect in DIALECTS {
        let (chat, mock) = (Chat::new().await, Mock::new(dialect).await);
        let model = mock.model(ModelOptions::default()).await;
        let some = || dialect.text("So");
        let cases = [
            (dialect.refusal(401, "Wrong key."), "mock refused the API key (HTTP 401): Wrong key."),
            (dialect.refusal(404, "No such model."), "mock failed (HTTP 404): No such model."),
            (
                dialect.refusal(429, "Slow down."),
                "mock is rate limited (HTTP 429, try again in 7 s): Slow down.",
            ),
            (dialect.refusal(529, "Overloaded."), "mock failed (HTTP 529): Overloaded."),
            (streamed(some() + &dialect.error_event("Overloaded.")), "mock failed: Overloaded."),
            (streamed(some()), "the reply of mock broke off before its end"),
            (streamed(some() + &dialect.call(0, "{}")), "the reply of mock broke off before its end"),
            (streamed("<html>Sign in</html>"), "the reply of mock broke off before its end"),
            (streamed("event: content_block_delta\ndata: {oops\n\n"), "mock sent no valid JSON"),
            (
                streamed(some() + &dialect.stop(["length", "max_tokens", "MAX_TOKENS"])),
                "mock reached its limit of tokens",
            ),
            (streamed(dialect.stop(["content_filter", "refusal", "SAFETY"])), "mock refused to answer"),
            (
                streamed(dialect.text(&"la".repeat(4096)).repeat(130)),
                "the reply of mock is longer than 1 MiB",
            ),
        ];
        let count = cases.len();
        for (answer, cause) in cases {
            mock.then(answer);
            let failure = chat.ask(&model, "Go").await.0.expect_err(cause);
            assert!(failure.0.starts_with(cause), "{dialect:?}: {failure}");
        }
        chat.hears(count, "unanswered").await;
        assert_eq!(chat.ask(&model, "Go").await.0, Ok(Finish::Done));
    }
}

#[tokio::test]
async fn a_silent_provider_times_out() {
    let chat = Chat::new().await;
    for dialect in DIALECTS {
        let (mock, (reply, _open)) = (Mock::new(dialect).await, unfinished(dialect.text("So")));
        let options = ModelOptions { timeout: Duration::from_millis(100), ..Default::default() };
        let (ended, _) = chat.ask(&mock.then(reply).model(options).await, "Go").await;
        assert_eq!(ended.unwrap_err().0, "mock timed out: it sent nothing for 100ms");
    }
    chat.hears(3, "unanswered").await;
}

#[tokio::test]
async fn a_server_that_is_down_is_named() {
    // It is bound and does not listen, so no other test can take its port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let origin = format!("http://{}", socket.local_addr().unwrap());
    let options = ModelOptions { url: Some(origin.parse().unwrap()), ..Default::default() };
    let (ended, _) = Chat::new().await.ask(&Model::new("local", options).await.unwrap(), "Go").await;
    let cause = ended.unwrap_err().0;
    assert!(cause.starts_with(&format!("the connection to local at {origin} failed: ")), "{cause}");
}

#[tokio::test]
async fn an_error_that_quotes_a_call_stops_at_its_sealed_argument() {
    let (chat, mock) = (Chat::new().await, Mock::new(OpenAi).await);
    mock.then(OpenAi.refusal(500, r#"Unhandled input: {"hand": "scissors"#));
    let (ended, _) = chat.ask(&mock.model(ModelOptions::default()).await, "Go").await;
    assert_eq!(ended.unwrap_err().0, r#"mock failed (HTTP 500): Unhandled input: {"[sealed]"#);
}
