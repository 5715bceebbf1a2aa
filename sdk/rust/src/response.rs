//! HTTP responses: a route's, and a server's to an outbound request.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::packed::MediaType;
use crate::{Outcome, Result};

/// A status, headers and a body. A route that returns one commits, whatever its status.
#[derive(Debug)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names and values, but for `content-type`, which [`Self::header`] gives.
    pub headers: Vec<(String, String)>,
    /// The whole body.
    pub body: Vec<u8>,
    pub(crate) media_type: MediaType,
}

impl Response {
    /// A 200 with this body.
    pub fn new(media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::of(MediaType::Other(media_type.into()), body.into())
    }

    /// Sets the status.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Adds a header, or replaces `content-type`.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        match name.into() {
            name if is_media_type(&name) => self.media_type = MediaType::Other(value.into()),
            name => self.headers.push((name, value.into())),
        }
        self
    }

    /// The first value of a header; of `content-type`, as in a browser, the last.
    pub fn header(&self, name: &str) -> Option<&str> {
        match &self.media_type {
            _ if !is_media_type(name) => crate::request::find(&self.headers, name),
            MediaType::Absent => None,
            MediaType::Json => Some("application/json"),
            MediaType::Bytes => Some("application/octet-stream"),
            MediaType::Text => Some("text/plain; charset=utf-8"),
            MediaType::Other(other) => Some(other),
        }
    }

    /// The body, as text.
    #[track_caller]
    pub fn text(&self) -> Result<&str> {
        Ok(str::from_utf8(&self.body)?)
    }

    /// The body, as JSON.
    #[track_caller]
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        Ok(serde_json::from_slice(&self.body)?)
    }

    pub(crate) fn of(media_type: MediaType, body: Vec<u8>) -> Self {
        Self { status: 200, headers: Vec::new(), body, media_type }
    }

    /// In the shape of the host's own errors, so that a page reads both alike.
    pub(crate) fn refusal(status: u16, detail: &str) -> Self {
        let problem = json!({ "status": status, "code": "refused", "detail": detail });
        Self::new("application/problem+json", problem.to_string()).with_status(status)
    }
}

fn is_media_type(header: &str) -> bool {
    header.eq_ignore_ascii_case("content-type")
}

/// Answers a route with any serializable value, as JSON.
#[derive(Debug)]
pub struct Json<T>(pub T);

/// What a route may return.
pub trait IntoResponse {
    /// Makes the response.
    fn into_response(self) -> Result<Response>;
}

impl IntoResponse for Response {
    fn into_response(self) -> Result<Response> {
        Ok(self)
    }
}

impl IntoResponse for () {
    fn into_response(self) -> Result<Response> {
        Ok(Response::of(MediaType::Absent, Vec::new()).with_status(204))
    }
}

impl IntoResponse for String {
    fn into_response(self) -> Result<Response> {
        Ok(Response::of(MediaType::Text, self.into()))
    }
}

impl IntoResponse for &str {
    fn into_response(self) -> Result<Response> {
        self.to_owned().into_response()
    }
}

impl IntoResponse for Vec<u8> {
    fn into_response(self) -> Result<Response> {
        Ok(Response::of(MediaType::Bytes, self))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Result<Response> {
        Ok(Response::of(MediaType::Json, serde_json::to_vec(&self.0)?))
    }
}

impl IntoResponse for Value {
    fn into_response(self) -> Result<Response> {
        Json(self).into_response()
    }
}

impl IntoResponse for Outcome {
    fn into_response(self) -> Result<Response> {
        Json(self).into_response()
    }
}

/// A status, and the rest of the response.
impl<R: IntoResponse> IntoResponse for (u16, R) {
    fn into_response(self) -> Result<Response> {
        Ok(self.1.into_response()?.with_status(self.0))
    }
}
