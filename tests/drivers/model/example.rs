use std::error::Error;
use std::sync::Arc;

use wakehost::Host;
use wakehost::drivers::{Model, ModelOptions, Update, drive};

/// Answers every wake with a model, until the host shuts down.
pub async fn answer_wakes(host: &Host, name: &str, options: ModelOptions) -> Result<(), Box<dyn Error>> {
    let model = Arc::new(Model::new(name, options).await?);
    while let Some(turn) = host.next_turn().await {
        let model = model.clone();
        tokio::spawn(async move {
            let show = |update: Update| println!("{update:?}");
            if let Err(failure) = drive(&*model, &turn, turn.prompt(), &show).await {
                eprintln!("no answer: {failure}");
            }
        });
    }
    Ok(())
}
