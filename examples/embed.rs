//! Plays one move of tic-tac-toe, and the agent's answer: `cargo run --example embed -- APP STATE_DIR`.

use serde_json::{Value, json};
use wakehost::{Host, ToolInfo};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, app, state_dir] =
        std::env::args().collect::<Vec<_>>().try_into().or(Err("usage: APP STATE_DIR"))?;
    let host = Host::builder(state_dir).open().await?;
    let app = host.install(app).await?;
    let chat = host.session("chat-1", "user-1").await?;
    let tab = chat.open(&app).await?;

    // The page's requests, which your web view or server passes on. The move wakes the chat.
    tab.route(http::Request::post("/new").body("".into())?).await?;
    tab.route(http::Request::post("/move").body(r#"{"cell": 5}"#.into())?).await?;

    // A host application does this in a loop. Dropping a turn finishes it.
    if let Some(turn) = host.next_turn().await {
        let (name, arguments) = my_model(turn.prompt(), &turn.tools()[0]);
        println!("{}", turn.call(&name, &arguments).await?.text);
    }
    host.shutdown().await;
    Ok(())
}

// Your model goes here. This one always takes the first corner.
fn my_model(prompt: &str, tool: &ToolInfo) -> (String, Value) {
    println!("{prompt}\n");
    (tool.name.clone(), json!({ "action": "move", "cell": 1 }))
}
