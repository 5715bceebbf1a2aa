//! The promise that a batch will be on disk.

use std::sync::Arc;

use tokio::sync::SetOnce;

use crate::contract::error::Result;

/// One group commit, shared by every change in it. Commits end in order, and when one fails, so do all
/// that were waiting behind it: to wait for one is to wait for all before it.
#[derive(Clone, Default)]
pub(crate) struct Commit(Arc<SetOnce<Result<()>>>);

impl Commit {
    pub(super) fn ended(result: Result<()>) -> Self {
        Self(Arc::new(SetOnce::new_with(Some(result))))
    }

    pub(super) fn end(&self, result: Result<()>) {
        self.0.set(result).expect("only the writer ends a commit, and only once");
    }

    /// Whether it is on disk or has failed; none while it is under way.
    pub fn succeeded(&self) -> Option<bool> {
        self.0.get().map(Result::is_ok)
    }

    pub async fn durable(&self) -> Result<()> {
        self.0.wait().await.clone()
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
