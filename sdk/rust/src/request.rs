//! A page's request.

use http::Method;
use serde::Deserialize;

use crate::{Error, Result};

/// A request to a route. Where it is malformed, its readers give a refusal with status 400.
#[derive(Debug)]
pub struct Request {
    /// Such as `GET`. It compares with a string.
    pub method: Method,
    /// As sent, below `api/`, with a leading slash.
    pub path: String,
    /// As sent, without the question mark.
    pub query: String,
    /// The whole body.
    pub body: Vec<u8>,
    /// A line for each, as `packed` has them.
    pub(crate) headers: String,
    pub(crate) params: Vec<(String, String)>,
}

impl Request {
    /// The decoded value of `{name}` or `{*name}` in the route's path. Panics if the route has neither.
    #[track_caller]
    pub fn param(&self, name: &str) -> &str {
        find(&self.params, name).expect("the route's path has no parameter of this name")
    }

    /// The first value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    /// The headers' names, in lower case, and their values. Never the host's cookies or credentials.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.lines().filter_map(|line| line.split_once(':'))
    }

    /// The query's fields.
    pub fn query<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_urlencoded::from_str(&self.query).map_err(|error| malformed("query", &error))
    }

    /// The body, as JSON.
    pub fn json<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| malformed("body", &error))
    }

    /// The body, as text.
    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.body).map_err(|error| malformed("body", &error))
    }
}

pub(crate) fn find<'a>(pairs: &'a [(String, String)], name: &str) -> Option<&'a str> {
    pairs.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}

fn malformed(part: &str, error: &dyn std::error::Error) -> Error {
    Error::status(400, format!("The request's {part} is wrong: {error}."))
}
