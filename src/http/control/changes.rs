//! `/v1/events`: what changes in the host.

use axum::response::Response;
use futures_util::stream;

use super::Api;
use crate::http::sse;

/// Streams each change, once it is durable. Subscribe first, then fetch; after a `reset`, fetch again.
#[utoipa::path(get, path = "/v1/events", responses((
    status = 200,
    description = "Server-sent events: each `data` is a `Change` in JSON, and `event` its `type`",
    content_type = "text/event-stream",
    body = String,
)))]
pub(super) async fn watch_changes(api: Api) -> Response {
    let blocks = stream::unfold(api.host.changes(), |mut changes| async {
        let change = changes.next().await?;
        Some((sse::block(None, change.kind(), &serde_json::to_string(&change).ok()?), changes))
    });
    sse::response(sse::COMMENT.into(), blocks)
}
