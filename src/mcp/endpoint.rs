//! One session as an MCP client sees it, whatever the transport.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, Tool};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::wakes::Wakes;
use super::{Shared, WakeRoute, page, tools};
use crate::http::tab::Tabs;
use crate::{Code, Host, Result, Session, Tab};

/// A session's MCP endpoint. It is cheap to clone.
#[derive(Clone)]
pub struct Endpoint(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub host: Host,
    pub session: Session,
    pub route: WakeRoute,
    pub tabs: Arc<Tabs>,
    origin: String,
    url: String,
    pub wakes: Arc<Wakes>,
    /// Whether the client's handshake declared MCP Apps.
    pub shows_pages: AtomicBool,
    /// `None` while the session's apps are being opened.
    opened: watch::Sender<Option<Result<()>>>,
    /// The list as the client knows it.
    known: Mutex<Option<Vec<Tool>>>,
    lists: watch::Sender<u64>,
    stale: watch::Sender<()>,
    terminated: Notify,
    /// The session is deleted, or the host has shut down.
    pub closed: CancellationToken,
}

impl Endpoint {
    pub(super) fn new(
        Shared { host, tabs, idle_time, .. }: &Shared,
        session: &Session,
        route: WakeRoute,
        origin: &str,
        token: &str,
    ) -> Self {
        Self(Arc::new(Inner {
            host: host.clone(),
            session: session.clone(),
            route,
            tabs: tabs.clone(),
            origin: origin.into(),
            url: format!("{origin}/mcp/{token}"),
            wakes: Wakes::new(host, session, *idle_time),
            shows_pages: false.into(),
            opened: watch::Sender::new(Some(Ok(()))),
            known: None.into(),
            lists: watch::Sender::new(0),
            stale: watch::Sender::new(()),
            terminated: Notify::new(),
            closed: CancellationToken::new(),
        }))
    }

    /// Its address for Streamable HTTP, which is also its only credential. For a client that has only
    /// stdio, run `wakehost mcp` with this in `WAKEHOST_MCP_ENDPOINT`.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// The session that its calls are made in.
    pub fn session(&self) -> &Session {
        &self.0.session
    }

    /// Where a person opens a tab in their browser.
    pub(crate) fn page_url(&self, tab: &Tab) -> String {
        format!("{}/t/{}/host/frame", self.0.origin, tab.token())
    }

    /// Resolves at the first `tools/list` that is answered after this call: the agent then has its tools.
    pub fn listed(&self) -> impl Future<Output = ()> + use<> {
        let (mut lists, endpoint) = (self.0.lists.subscribe(), self.clone());
        async move {
            endpoint.0.closed.run_until_cancelled(lists.changed()).await;
        }
    }

    /// Resolves at the first result with `terminate` after this call. MCP cannot end an agent's turn, so
    /// that is left to whoever drives the agent.
    pub fn terminated(&self) -> impl Future<Output = ()> + '_ {
        self.0.terminated.notified()
    }

    /// Holds lists and calls, and not the handshake, until the returned function gets the opening's outcome.
    #[cfg(feature = "cli")]
    pub(crate) fn opening(&self) -> impl FnOnce(Result<()>) + use<> {
        let opened = self.0.opened.clone();
        opened.send_replace(None);
        move |outcome| drop(opened.send_replace(Some(outcome)))
    }

    pub(super) async fn opened(&self) -> Result<(), ErrorData> {
        if let Some(Ok(())) = *self.0.opened.borrow() {
            return Ok(());
        }
        let outcome =
            self.0.opened.subscribe().wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        outcome.unwrap_or(Ok(())).map_err(tools::failure)
    }

    /// Has listeners look at the list again. It is `false`, and closes the endpoint, once the session is gone.
    pub(super) fn refresh(&self) -> bool {
        let alive = self.0.session.info().is_ok();
        if alive {
            self.0.stale.send_replace(())
        } else {
            self.close()
        }
        alive
    }

    pub(super) fn close(&self) {
        self.0.closed.cancel();
    }

    fn tools(&self) -> Result<Vec<Tool>> {
        let mut listed: Vec<_> = self.0.session.tools()?.iter().map(|tool| tools::listed(tool)).collect();
        listed.extend(page::tools(self));
        listed.extend((self.0.route == WakeRoute::Wait).then(tools::wait_for_wake));
        Ok(listed)
    }

    pub(super) async fn list(&self) -> Result<Vec<Tool>, ErrorData> {
        self.opened().await?;
        let listed = self.tools().map_err(tools::failure)?;
        *self.0.known.lock() = Some(listed.clone());
        self.0.lists.send_modify(|lists| *lists += 1);
        Ok(listed)
    }

    pub(super) fn watch_list(&self) -> ListWatch {
        let opened = self.0.opened.borrow().is_some();
        let told = self.0.known.lock().clone().or_else(|| self.tools().ok().filter(|_| opened));
        let mut stale = self.0.stale.subscribe();
        // The list may have changed between the client's reading it and its listening.
        stale.mark_changed();
        ListWatch { endpoint: self.clone(), stale, told }
    }

    /// Calls an app's tool.
    pub(super) async fn call(&self, name: &str, arguments: &Value) -> Result<CallToolResult, ErrorData> {
        self.opened().await?;
        let session = &self.0.session;
        let (name, turn) = (tools::resolve(session, name), self.0.wakes.held());
        let mut output = session.call(&name, arguments).await.map_err(tools::failure)?;
        if output.code == Some(Code::UnknownTool) {
            return Err(ErrorData::invalid_params(output.text, None));
        }
        self.0.wakes.called(turn, &name, &output).await;
        if output.terminate {
            self.0.terminated.notify_waiters();
        }
        // Clients check an error's structured content against the output schema too, and hide the error.
        if output.is_error && output.structured.is_some() && tools::has_output_schema(session, &name) {
            output.text = tools::text_or_json(output.text, output.structured.take().as_ref());
        }
        Ok(tools::result(output))
    }
}

/// Tells one listener when the tool list is no longer the one that it knows.
pub(super) struct ListWatch {
    endpoint: Endpoint,
    stale: watch::Receiver<()>,
    told: Option<Vec<Tool>>,
}

impl ListWatch {
    /// Waits for a change. It is `None` once the endpoint has closed.
    pub(super) async fn changed(&mut self) -> Option<()> {
        loop {
            self.endpoint.opened().await.ok()?;
            self.endpoint.0.closed.run_until_cancelled(self.stale.changed()).await?.ok()?;
            let now = self.endpoint.tools().ok()?;
            // A watch that began while the apps were opening goes by the list that the client has read since.
            let told = self.told.take().or_else(|| self.endpoint.0.known.lock().clone());
            let changed = told.is_some_and(|told| told != now);
            self.told = Some(now);
            if changed {
                return Some(());
            }
        }
    }
}
