//! Server-sent events. axum's own drop an event whose data is empty, and double a CRLF.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};

pub(super) const MEDIA_TYPE: &str = "text/event-stream";

/// A quiet stream sends a comment this often, which tells it from a connection that is stuck.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
pub(super) const COMMENT: &str = ":\n\n";

/// One event. The format has no way to carry a CR, so every line break in `data` arrives as LF.
pub(super) fn block(id: Option<&str>, name: &str, data: &str) -> String {
    let mut block = String::with_capacity(64 + name.len() + data.len());
    block.extend(id.into_iter().flat_map(|id| ["id: ", id, "\n"]));
    block.extend(["event: ", name, "\n"]);
    for line in data.split("\r\n").flat_map(|part| part.split(['\r', '\n'])) {
        block.extend(["data: ", line, "\n"]);
    }
    block + "\n"
}

/// A response that sends `first` at once, and then `blocks`.
pub(super) fn response(first: String, blocks: impl Stream<Item = String> + Send + 'static) -> Response {
    let kept_alive = stream::unfold(Box::pin(blocks), |mut blocks| async {
        let block =
            tokio::time::timeout(KEEP_ALIVE, blocks.next()).await.unwrap_or_else(|_| Some(COMMENT.into()))?;
        Some((block, blocks))
    });
    let body = Body::from_stream(stream::iter([first]).chain(kept_alive).map(Ok::<_, Infallible>));
    ([(CONTENT_TYPE, MEDIA_TYPE), (CACHE_CONTROL, "no-store")], body).into_response()
}
