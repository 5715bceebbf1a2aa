//! The steps that call the rest of WASI.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpStream};

use serde::Deserialize;
use serde_json::{Value, json};
use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, Method, OutgoingBody, OutgoingRequest, Scheme};

use crate::refusal;
use crate::text::Text;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "kebab-case")]
pub enum Step {
    /// Reports `{status, headers, length, body}`, with the body's first KiB, or an error such as `HttpRequestDenied`.
    Fetch(Fetch),
    /// Opens a socket to this port of the loopback address.
    Connect { port: u16 },
    /// Reports `{variables, arguments, stdin, now, random}`.
    Environment,
    /// Prints the text as it is, to stdout or stderr.
    Print {
        text: Text,
        #[serde(default)]
        stderr: bool,
    },
}

#[derive(Deserialize)]
pub struct Fetch {
    url: String,
    #[serde(default)]
    headers: Vec<(String, String)>,
    /// With a body, the method is POST.
    body: Option<Text>,
}

pub fn run(step: Step) -> Value {
    let done = |result: io::Result<()>| {
        result.map_or_else(|error| refusal(&format!("{:?}", error.kind()), error), |()| Value::Null)
    };
    match step {
        Step::Fetch(request) => fetch(request).unwrap_or_else(|code| {
            let detail = format!("{code:?}");
            refusal(detail.trim_start_matches("ErrorCode::").split('(').next().unwrap_or_default(), &detail)
        }),
        Step::Connect { port } => done(TcpStream::connect((Ipv4Addr::LOCALHOST, port)).map(drop)),
        Step::Environment => json!({
            "variables": wasip2::cli::environment::get_environment(),
            "arguments": wasip2::cli::environment::get_arguments(),
            "stdin": io::read_to_string(io::stdin()).unwrap_or_default(),
            "now": wasip2::clocks::wall_clock::now().seconds,
            "random": wasip2::random::random::get_random_u64(),
        }),
        Step::Print { text, stderr: true } => done(io::stderr().write_all(text.0.as_bytes())),
        Step::Print { text, stderr: false } => {
            done(io::stdout().write_all(text.0.as_bytes()).and_then(|()| io::stdout().flush()))
        }
    }
}

fn fetch(Fetch { url, headers, body }: Fetch) -> Result<Value, ErrorCode> {
    let (scheme, rest) = url.split_once("://").ok_or(ErrorCode::HttpRequestUriInvalid)?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let scheme = match scheme {
        "http" => Scheme::Http,
        "https" => Scheme::Https,
        other => Scheme::Other(other.into()),
    };
    let headers: Vec<_> = headers.into_iter().map(|(name, value)| (name, value.into_bytes())).collect();
    let request = OutgoingRequest::new(Fields::from_list(&headers).map_err(internal)?);
    request
        .set_method(if body.is_some() { &Method::Post } else { &Method::Get })
        .and(request.set_scheme(Some(&scheme)))
        .and(request.set_authority(Some(authority)))
        .and(request.set_path_with_query(Some(if path.is_empty() { "/" } else { path })))
        .map_err(|()| ErrorCode::HttpRequestUriInvalid)?;
    let outgoing = request.body().map_err(internal)?;
    let pending = outgoing_handler::handle(request, None)?;
    // A refused request closes its body, and the response then has the reason.
    if outgoing.write().map_err(internal)?.write_all(body.unwrap_or_default().0.as_bytes()).is_ok() {
        _ = OutgoingBody::finish(outgoing, None);
    }
    pending.subscribe().block();
    let response = pending.get().and_then(Result::ok).ok_or_else(|| internal("no response"))??;
    let headers = response.headers().entries();
    let headers: Vec<_> =
        headers.iter().map(|(name, value)| (name, String::from_utf8_lossy(value))).collect();
    let incoming = response.consume().map_err(internal)?;
    let mut stream = incoming.stream().map_err(internal)?;
    let mut start = Vec::new();
    (&mut stream).take(1024).read_to_end(&mut start).map_err(internal)?;
    let length = start.len() as u64 + io::copy(&mut stream, &mut io::sink()).map_err(internal)?;
    let body = String::from_utf8_lossy(&start);
    Ok(json!({ "status": response.status(), "headers": headers, "length": length, "body": body }))
}

fn internal(cause: impl std::fmt::Debug) -> ErrorCode {
    ErrorCode::InternalError(Some(format!("{cause:?}")))
}
