//! Outbound requests, on `wasi:http`.

use std::io::{Read, Write};

use serde::Serialize;
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

use super::Problem;
use crate::packed::MediaType;
use crate::{Response, Result};

/// Calls the origins that the grant `http` lists. A request takes effect at once: no rollback undoes it.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct Http;

impl Http {
    /// Starts a request, for [`Outbound::send`].
    pub fn request(&self, method: &str, url: &str) -> Outbound {
        Outbound { method: method.into(), url: url.into(), headers: Vec::new(), body: Vec::new() }
    }

    /// Starts a `GET`.
    pub fn get(&self, url: &str) -> Outbound {
        self.request("GET", url)
    }

    /// Starts a `POST`.
    pub fn post(&self, url: &str) -> Outbound {
        self.request("POST", url)
    }
}

/// A request that is not sent yet.
#[derive(Debug, Clone)]
#[must_use]
pub struct Outbound {
    method: String,
    url: String,
    headers: Vec<(String, Vec<u8>)>,
    body: Vec<u8>,
}

impl Outbound {
    /// Adds a header.
    pub fn header(mut self, name: &str, value: impl Into<Vec<u8>>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Sets a JSON body, and its content type.
    #[track_caller]
    pub fn json(self, value: &impl Serialize) -> Result<Self> {
        Ok(self.header("content-type", "application/json").body(serde_json::to_vec(value)?))
    }

    /// Sends it, and waits for the whole response. Any status is `Ok`, and a redirect is not followed.
    #[track_caller]
    pub fn send(mut self) -> Result<Response> {
        let url: http::Uri = self.url.parse()?;
        let (Some(scheme), Some(authority)) = (url.scheme_str(), url.authority()) else {
            return Err("the URL needs a scheme and a host".into());
        };
        let scheme = match scheme {
            "http" => Scheme::Http,
            "https" => Scheme::Https,
            other => Scheme::Other(other.into()),
        };
        let sized = self.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-length"));
        if !sized && !self.body.is_empty() {
            self.headers.push(("content-length".into(), self.body.len().to_string().into()));
        }
        let request = OutgoingRequest::new(Fields::from_list(&self.headers)?);
        let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
        request
            .set_method(&Method::Other(self.method))
            .and(request.set_scheme(Some(&scheme)))
            .and(request.set_authority(Some(authority.as_str())))
            .and(request.set_path_with_query(Some(&format!("{}{query}", url.path()))))
            .map_err(|()| "the method or the URL is malformed")?;

        let failed = |code| problem(&code, authority.host());
        let body = request.body().expect("a new request has its body");
        let pending = outgoing_handler::handle(request, None).map_err(failed)?;
        // A write fails when the exchange has, or the server has answered early. The response tells which.
        if body.write().expect("a new body has its stream").write_all(&self.body).is_ok() {
            _ = OutgoingBody::finish(body, None);
        }
        pending.subscribe().block();
        let response = pending.get().and_then(|taken| taken.ok()).expect("it is ready").map_err(failed)?;

        let headers = response.headers().entries();
        let incoming = response.consume().expect("a new response has its body");
        let mut body = Vec::new();
        incoming.stream().expect("a new body has its stream").read_to_end(&mut body)?;
        let bare = Response::of(MediaType::Absent, body).with_status(response.status());
        Ok(headers
            .into_iter()
            .fold(bare, |it, (name, value)| it.with_header(name, String::from_utf8_lossy(&value))))
    }
}

/// Names only the host, as the rest of a URL may hold a token.
fn problem(code: &ErrorCode, host: &str) -> Problem {
    match code {
        ErrorCode::HttpRequestDenied => Problem {
            code: "not_granted".into(),
            detail: format!("the grant `http` does not allow this request to {host}"),
        },
        _ => Problem { code: "unavailable".into(), detail: format!("the request to {host} failed: {code}") },
    }
}
