//! Waits for something to happen, and fails the test if it never does.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use wakehost::{Change, Changes};

/// Long enough for a loaded machine. Only a failing test waits this long.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// What the future gives.
pub async fn soon<T>(what: &str, future: impl Future<Output = T>) -> T {
    timeout(DEADLINE, future).await.unwrap_or_else(|_| panic!("waited in vain for {what}"))
}

/// What `look` finds, once it finds something.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    soon(what, async {
        loop {
            match look().await {
                Some(found) => return found,
                None => sleep(Duration::from_millis(5)).await,
            }
        }
    })
    .await
}

/// The next change that is `wanted`. Those before it are passed over.
pub async fn change(changes: &mut Changes, wanted: impl Fn(&Change) -> bool) -> Change {
    soon("a change", async {
        loop {
            let change = changes.next().await.expect("the host has shut down");
            if wanted(&change) {
                return change;
            }
        }
    })
    .await
}
