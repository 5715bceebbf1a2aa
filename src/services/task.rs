//! Work that goes on when its caller goes away.

use std::task::{Context, Poll, Waker};

use tokio::task::JoinHandle;

use crate::contract::error::{Error, Result};

/// Runs `work` to its end, even if this future is dropped. Most calls never have to wait: those run right
/// here, on the caller's thread. One that does goes on as a task of its own.
pub(crate) fn to_completion<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> {
    // Boxed out here, it adds nothing to the size of its callers' futures, which are copied at each level.
    let mut work = Box::pin(work);
    async move {
        // No wake-up is lost: a new task is polled once in any case.
        let polled = work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        match polled {
            Poll::Ready(result) => {
                // A caller whose calls never wait still has to share its thread.
                tokio::task::coop::consume_budget().await;
                result
            }
            Poll::Pending => joined(tokio::spawn(work)).await,
        }
    }
}

/// Runs `work` off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    joined(tokio::task::spawn_blocking(work)).await
}

async fn joined<T>(task: JoinHandle<Result<T>>) -> Result<T> {
    task.await.unwrap_or_else(|ended| match ended.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(Error::shut_down()),
    })
}
