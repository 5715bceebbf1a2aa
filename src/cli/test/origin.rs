//! The canned origin: an HTTP server on loopback, which answers what a scenario tells it to.

use std::collections::{HashMap, VecDeque};
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::IntoResponse;
use http::request::Parts;
use http::{Response, StatusCode};
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub(super) struct CannedOrigin {
    pub url: String,
    paths: Paths,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

type Paths = Arc<Mutex<HashMap<String, Canned>>>;

#[derive(Default)]
struct Canned {
    response: Option<Response<Bytes>>,
    requests: VecDeque<String>,
}

impl CannedOrigin {
    pub async fn start() -> std::io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let paths = Paths::default();
        let server = axum::serve(listener, Router::new().fallback(answer).with_state(paths.clone()));
        Ok(Self { url, paths, _server: AbortOnDropHandle::new(tokio::spawn(server.into_future())) })
    }

    pub fn serve(&self, path: &str, response: Response<Bytes>) {
        self.paths.lock().entry(path.to_owned()).or_default().response = Some(response);
    }

    /// Takes the oldest request for `path`, as text.
    pub fn requested(&self, path: &str) -> Option<String> {
        self.paths.lock().get_mut(path)?.requests.pop_front()
    }
}

async fn answer(State(paths): State<Paths>, request: Parts, body: Bytes) -> Response<Body> {
    let header = |(name, value): (_, &http::HeaderValue)| {
        format!("{name}: {}\n", String::from_utf8_lossy(value.as_bytes()))
    };
    let headers: String = request.headers.iter().map(header).collect();
    let text = format!("{} {}\n{headers}\n{}", request.method, request.uri, String::from_utf8_lossy(&body));

    let mut paths = paths.lock();
    let canned = paths.entry(request.uri.path().to_owned()).or_default();
    canned.requests.push_back(text);
    match canned.response.clone() {
        Some(response) => response.map(Body::from),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
