//! Reads a request's body, path and query, within bounds. Whatever is wrong becomes a problem.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{FromRequest, FromRequestParts, Path, Query, Request};
use axum::response::{IntoResponse, Response};
use bytes::{Bytes, BytesMut};
use bytesize::ByteSize;
use http::StatusCode;
use http::header::HOST;
use http::request::Parts;
use http_body::Body as _;
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::budget::Share;
use super::problem;
use crate::{Code, Error, Limits, Result};

/// Room for the JSON around a tool's arguments, whose own size the host checks.
const ENVELOPE: ByteSize = ByteSize::kib(64);

/// How large a body may be, and how long it may take to arrive.
#[derive(Clone, Copy)]
pub(super) struct BodyLimit {
    body: ByteSize,
    envelope: ByteSize,
    time: Duration,
}

impl BodyLimit {
    pub fn of_routes(limits: &Limits) -> Self {
        Self { body: limits.body, envelope: ByteSize::b(0), time: limits.call_time }
    }

    pub fn of_control_api(limits: &Limits) -> Self {
        Self { envelope: ENVELOPE, ..Self::of_routes(limits) }
    }

    /// Reads all of `body`. One that does not come in one piece is charged to `share` as it arrives.
    pub async fn read(self, body: Body, share: Option<Share>) -> Result<Bytes> {
        if body.is_end_stream() {
            return Ok(Bytes::new());
        }
        tokio::time::timeout(self.time, self.collect(body, share)).await.unwrap_or_else(|_| {
            let time = humantime::format_duration(self.time);
            Err(Error::new(
                Code::Timeout,
                format!("the request's body did not arrive within `call-time`, {time}"),
            ))
        })
    }

    async fn collect(self, mut body: Body, mut share: Option<Share>) -> Result<Bytes> {
        self.check(body.size_hint().lower())?;
        let mut all = BytesMut::new();
        while let Some(frame) = body.frame().await {
            let frame = frame
                .map_err(|cause| bad(format!("the request's body is cut short or malformed: {cause}")))?;
            let Ok(piece) = frame.into_data() else { continue };
            self.check((all.len() + piece.len()) as u64)?;
            if all.is_empty() && body.is_end_stream() {
                return Ok(piece);
            }
            if let Some(share) = &mut share {
                share.add(piece.len())?;
            }
            all.extend_from_slice(&piece);
        }
        Ok(all.freeze())
    }

    fn check(self, size: u64) -> Result<()> {
        if size.saturating_sub(self.envelope.as_u64()) <= self.body.as_u64() {
            return Ok(());
        }
        Err(Error::new(
            Code::TooLarge,
            format!("the request's body is larger than the limit `body`, {}", self.body),
        ))
    }
}

/// The response to a body that [`BodyLimit::read`] gave up on.
pub(super) fn unread(error: Error) -> Response {
    match error.code {
        Code::Timeout => problem::with_status(StatusCode::REQUEST_TIMEOUT, error),
        _ => error.into_response(),
    }
}

fn bad(detail: String) -> Error {
    Error::new(Code::BadRequest, detail)
}

/// A JSON object as the body, under any content type. Where `T` is an `Option`, there may be none.
pub(crate) struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = Response;

    async fn from_request(request: Request, _: &S) -> Result<Self, Response> {
        // The site attaches the limit to every request that has a body.
        let bytes = match request.extensions().get::<BodyLimit>().copied() {
            Some(limit) => limit.read(request.into_body(), None).await.map_err(unread)?,
            None => Bytes::new(),
        };
        let parsed = parse(&bytes).or_else(|error| with_whole_numbers(&bytes).ok_or(error));
        parsed.map(Self).map_err(Error::into_response)
    }
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let no_object = || bad("the request's body must be a JSON object".into());
    let json = match bytes.trim_ascii() {
        b"" | b"null" => return T::deserialize(Value::Null).map_err(|_| no_object()),
        [b'{', ..] => bytes,
        _ => return Err(no_object()),
    };
    serde_json::from_slice(json).map_err(|cause| {
        if !cause.is_data() {
            return bad(format!("the request's body is not JSON: {cause}"));
        }
        // Tracking the path costs allocations, so only a body that has failed is read with it.
        let tracked =
            serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(json));
        let path = tracked.err().filter(|error| error.path().iter().next().is_some());
        let place = path.map_or("the request's body".into(), |error| format!("`{}`", error.path()));
        // serde quotes a value of the wrong type, which may be a secret.
        let cause = cause.to_string();
        match cause.strip_prefix("invalid type").and_then(|rest| rest.rsplit_once(", expected")) {
            Some((_, expected)) => bad(format!("{place} has the wrong type: expected{expected}")),
            None => bad(format!("{place} is wrong: {cause}")),
        }
    })
}

/// To JSON Schema, and in many languages' JSON, `451.0` is an integer.
fn with_whole_numbers<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    fn make_whole(value: &mut Value) -> usize {
        match value {
            Value::Object(fields) => fields.values_mut().map(make_whole).sum(),
            Value::Array(items) => items.iter_mut().map(make_whole).sum(),
            Value::Number(number) if number.is_f64() => {
                let whole =
                    number.as_f64().filter(|n| n.fract() == 0.0 && (0.0..u64::MAX as f64).contains(n));
                whole.map(|whole| *number = (whole as u64).into()).into_iter().count()
            }
            _ => 0,
        }
    }
    let mut value = parse(json).ok()?;
    (make_whole(&mut value) > 0).then(|| T::deserialize(value).ok())?
}

/// The parameters in the path.
pub(crate) struct PathParam<T = String>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for PathParam<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(value)| Self(value)).map_err(|cause| bad(cause.body_text()))
    }
}

/// The parameters in the query.
pub(crate) struct QueryParams<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for QueryParams<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(value)| Self(value))
            .map_err(|cause| bad(cause.body_text()))
    }
}

/// The host and port by which the client knows this server. The site has checked them.
pub(super) struct Authority(pub String);

impl<S: Sync> FromRequestParts<S> for Authority {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        Ok(Self(parts.headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default().into()))
    }
}
