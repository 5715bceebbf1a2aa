//! The host's side of `wakehost mcp`: a chat for each bridge, and the services that only bridges want.

use std::collections::HashMap;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::routing::post;
use serde::{Deserialize, Serialize};
use tokio::sync::{Mutex, mpsc, watch};

use super::beacon::Beacon;
use crate::cli::config::{Configured, HostArgs};
use crate::contract::ids;
use crate::http::Server;
use crate::http::request::JsonBody;
use crate::http::sse::kept_alive;
use crate::mcp::{Endpoint, WakeRoute};
use crate::{App, Code, Error, InstallOptions, Result, Session, SessionOptions};

pub(super) const PATH: &str = "/bridge";
/// What the ids of bridges' sessions start with.
const SESSION: &str = "mcp-bridge-";
/// All bridges of a state folder are one person's.
const USER: &str = "local";

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub apps: Vec<PathBuf>,
    pub config: Option<PathBuf>,
    pub route: WakeRoute,
}

/// A line of the answer: first `Endpoint`, then `Opened`. Either may be `Failed`.
#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Endpoint(String),
    /// Each app that has a page, with its address.
    Opened(Vec<(String, String)>),
    Failed {
        code: Code,
        detail: String,
    },
}

#[derive(Default)]
pub(in crate::cli) struct Leases {
    count: watch::Sender<usize>,
    /// How many leases have each app. Its lock keeps one bridge's leaving from stopping what another opens.
    holders: parking_lot::Mutex<HashMap<String, Arc<Mutex<usize>>>>,
}

/// Lets bridges find `server` and take leases, until the host shuts down.
pub(in crate::cli) async fn offer(configured: &Configured, server: Server) -> anyhow::Result<Server> {
    let host = configured.host.clone();
    // Their bridges ended with the last host.
    for left in host.sessions().iter().filter(|session| session.id.starts_with(SESSION)) {
        host.find_session(&left.id)?.delete().await?;
    }
    let beacon = Beacon { url: server.url().parse()?, token: server.token().into(), pid: std::process::id() };
    let lit = beacon
        .light(host.state_dir())
        .map_err(|cause| Error::storage("announce the host to bridges", cause))?;
    tokio::spawn(async move {
        host.closed().await;
        drop(lit);
    });
    Ok(server.merge(Router::new().route(PATH, post(take)).with_state(configured.clone())))
}

async fn take(State(configured): State<Configured>, JsonBody(request): JsonBody<Request>) -> Body {
    let (reports, mut lines) = mpsc::unbounded_channel();
    configured.leases.count.send_modify(|count| *count += 1);
    tokio::spawn(async move {
        let mut lease = Lease { configured, reports, session: None, apps: Vec::new() };
        if let Err(Error { code, detail, .. }) = lease.open(request).await {
            lease.report(&Report::Failed { code, detail });
        }
        tokio::select! {
            () = lease.reports.closed() => lease.end().await,
            () = lease.configured.host.closed() => {}
        }
        lease.configured.leases.count.send_modify(|count| *count -= 1);
    });
    // JSON ignores a space.
    kept_alive(futures_util::stream::poll_fn(move |context| lines.poll_recv(context)), " ")
}

struct Lease {
    configured: Configured,
    /// It closes with the bridge's connection.
    reports: mpsc::UnboundedSender<String>,
    session: Option<Session>,
    apps: Vec<App>,
}

impl Lease {
    fn report(&self, report: &Report) {
        self.reports.send(format!("{}\n", serde_json::json!(report))).ok();
    }

    async fn open(&mut self, request: Request) -> Result<()> {
        let options =
            SessionOptions { user_id: USER.into(), title: Some("MCP client".into()), ..Default::default() };
        let session =
            self.configured.host.session_with(&format!("{SESSION}{}", ids::random()), options).await?;
        let endpoint = self.configured.mcp.endpoint(self.session.insert(session), request.route).await?;
        let opened = endpoint.opening();
        self.report(&Report::Endpoint(endpoint.url().into()));
        let pages = self.open_apps(&endpoint, request).await;
        opened(pages.clone().map(drop));
        self.report(&Report::Opened(pages?));
        Ok(())
    }

    async fn open_apps(&mut self, endpoint: &Endpoint, request: Request) -> Result<Vec<(String, String)>> {
        let config = HostArgs { state: None, cache: None, config: request.config }.read_config();
        let mut presets = config.map_err(|error| Error::new(Code::BadRequest, error.to_string()))?.apps;
        // For an app that both name, the host's own config file stands.
        presets.0.extend(self.configured.presets.0.clone());
        let mut pages = Vec::new();
        for path in &request.apps {
            let failed = |error| cannot_open(path, error);
            let app = presets
                .install(&self.configured.host, path, InstallOptions::default())
                .await
                .map_err(failed)?;
            let mut holders = self.configured.leases.holders(&app).lock_owned().await;
            *holders += 1;
            self.apps.push(app.clone());
            let tab = endpoint.session().borrow(&app).await.map_err(failed)?;
            pages.extend(app.status().has_view.then(|| (app.id().into(), endpoint.page_url(&tab))));
        }
        Ok(pages)
    }

    async fn end(&self) {
        let mut outcome = match &self.session {
            Some(session) => session.delete().await,
            None => Ok(()),
        };
        for app in &self.apps {
            let mut holders = self.configured.leases.holders(app).lock_owned().await;
            *holders -= 1;
            if *holders == 0 {
                outcome = outcome.and(app.release().await);
            }
        }
        if let Err(error) = outcome {
            tracing::debug!(%error, "a bridge's chat or app was gone before the bridge");
        }
    }
}

/// Says which app an error is of. Those of its package begin with its path, which is then not said again.
fn cannot_open(app: &Path, Error { code, detail, .. }: Error) -> Error {
    let app = app.display().to_string();
    let why = match detail.strip_prefix(&app) {
        Some(rest) if rest.starts_with(' ') => &format!("it{rest}"),
        Some(file) => file.trim_start_matches(is_separator),
        None => &detail,
    };
    Error::new(code, format!("cannot open {app}: {why}"))
}

impl Leases {
    fn holders(&self, app: &App) -> Arc<Mutex<usize>> {
        self.holders.lock().entry(app.id().into()).or_default().clone()
    }

    /// Resolves once there has been no lease for so long.
    pub(super) async fn none_for(&self, linger: Duration) {
        let mut count = self.count.subscribe();
        while count.wait_for(|count| *count == 0).await.is_ok()
            && tokio::time::timeout(linger, count.changed()).await.is_ok()
        {}
    }
}
