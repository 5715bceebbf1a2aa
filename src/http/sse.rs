//! Server-sent events. axum's own drop an event whose data is empty, and double a CRLF.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use futures_util::{Stream, StreamExt, stream};
use http::header::{CACHE_CONTROL, CONTENT_TYPE};

pub(super) const MEDIA_TYPE: &str = "text/event-stream";

/// A quiet stream sends something this often, which tells it from a connection that is stuck.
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
    let body = kept_alive(stream::iter([first]).chain(blocks), COMMENT);
    ([(CONTENT_TYPE, MEDIA_TYPE), (CACHE_CONTROL, "no-store")], body).into_response()
}

/// A body of `parts`, with `filler` wherever they pause: the server closes a connection that stays quiet.
pub(crate) fn kept_alive(parts: impl Stream<Item = String> + Send + 'static, filler: &'static str) -> Body {
    Body::from_stream(stream::unfold(Box::pin(parts), move |mut parts| async move {
        let part =
            tokio::time::timeout(KEEP_ALIVE, parts.next()).await.unwrap_or_else(|_| Some(filler.into()))?;
        Some((Ok::<_, Infallible>(part), parts))
    }))
}
