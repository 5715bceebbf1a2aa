//! What holds for every agent.

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::Notify;
use wakehost::drivers::{Agent, Failure, Finish, Run};

use super::{Chat, answer};
use crate::harness::soon;

/// Makes one call, and then waits for ever unless that ended the turn.
struct OneCall {
    arguments: Value,
    called: Notify,
}

#[async_trait]
impl Agent for OneCall {
    async fn answer(&self, run: &Run<'_>) -> Result<(), Failure> {
        run.call("probe__act", &self.arguments).await?;
        self.called.notify_one();
        if !run.terminated() {
            std::future::pending::<()>().await;
        }
        Ok(())
    }
}

#[tokio::test]
async fn ending_a_turn_cancels_its_agent() {
    let chat = Chat::new().await;
    let agent = OneCall { arguments: json!({}), called: Notify::new() };
    let turn = chat.wake("Go").await;
    let id = turn.id().to_owned();
    let end = async {
        agent.called.notified().await;
        chat.host.finish_turn(&id).await.unwrap();
    };
    let ((ended, _), ()) =
        soon("the agent to stop", async { tokio::join!(answer(&agent, turn, ""), end) }).await;
    assert_eq!(ended, Ok(Finish::Cancelled));
}

#[tokio::test]
async fn a_sealed_argument_is_in_no_update() {
    let chat = Chat::new().await;
    let program = json!([{ "op": "result", "text": "thrown", "terminate": true }]);
    let agent =
        OneCall { arguments: json!({ "hand": "scissors", "program": program }), called: Notify::new() };
    let (ended, updates) = soon("the turn", answer(&agent, chat.wake("Go").await, "")).await;
    assert_eq!(ended, Ok(Finish::Done));
    assert_eq!(updates[0]["arguments"]["hand"], "[sealed]");
    assert_eq!(updates[1]["output"]["text"], "thrown");
    assert!(!json!(updates).to_string().contains("scissors"));
}
