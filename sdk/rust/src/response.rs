//! HTTP responses: a route's, and a server's to an outbound request.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Outcome, Result};

/// A status, headers and a body. A route that returns one commits, whatever its status.
#[derive(Debug)]
pub struct Response {
    /// Such as 200.
    pub status: u16,
    /// Names and values.
    pub headers: Vec<(String, String)>,
    /// The whole body.
    pub body: Vec<u8>,
}

impl Response {
    /// A 200 with this body.
    pub fn new(media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: 200, headers: vec![("content-type".into(), media_type.into())], body: body.into() }
    }

    /// Sets the status.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// Adds a header.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        crate::request::find(&self.headers, name)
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

    /// In the shape of the host's own errors, so that a page reads both alike.
    pub(crate) fn refusal(status: u16, detail: &str) -> Self {
        let problem = json!({ "status": status, "code": "refused", "detail": detail });
        Self::new("application/problem+json", problem.to_string()).with_status(status)
    }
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
        Ok(Response { status: 204, headers: Vec::new(), body: Vec::new() })
    }
}

impl IntoResponse for String {
    fn into_response(self) -> Result<Response> {
        Ok(Response::new("text/plain; charset=utf-8", self))
    }
}

impl IntoResponse for &str {
    fn into_response(self) -> Result<Response> {
        self.to_owned().into_response()
    }
}

impl IntoResponse for Vec<u8> {
    fn into_response(self) -> Result<Response> {
        Ok(Response::new("application/octet-stream", self))
    }
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Result<Response> {
        Ok(Response::new("application/json", serde_json::to_vec(&self.0)?))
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
