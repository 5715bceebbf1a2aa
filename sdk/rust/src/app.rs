//! The description of an app: its routes, tools, monitors and notices.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::router::Router;
use crate::{ChatEvent, Ctx, Host, IntoResponse, Notice, Reply, Request, Result, RunEvent, Tool, WakeEnded};

type OnLoad = Box<dyn Fn(&Host, &str) -> Result<Vec<Tool>>>;
type OnPoll = Box<dyn Fn(&Host) -> Result<Vec<String>>>;
type OnNotice = Box<dyn Fn(&Ctx, &Notice) -> Result>;

/// A mini app's backend. Hand it to [`app!`](crate::app!).
#[derive(Default)]
#[must_use]
pub struct App {
    pub(crate) router: Router,
    pub(crate) tools: Vec<Tool>,
    pub(crate) on_load: Option<OnLoad>,
    pub(crate) monitors: BTreeMap<String, OnPoll>,
    pub(crate) notices: Vec<(String, OnNotice)>,
}

impl App {
    /// An app that does nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Serves a path below the page's `api/`, for one method, or with `"*"` for any.
    ///
    /// In the path, `{name}` matches a segment and a final `{*name}` the rest: see [`Request::param`].
    /// A path that is malformed, or conflicts with an earlier one, panics, which fails the load.
    #[track_caller]
    pub fn route<R: IntoResponse>(
        mut self,
        method: &str,
        path: &str,
        handler: impl Fn(&Ctx, Request) -> Result<R> + 'static,
    ) -> Self {
        self.router.add(method, path, Box::new(move |ctx, request| handler(ctx, request)?.into_response()));
        self
    }

    /// A [route](Self::route) for `GET`.
    #[track_caller]
    pub fn get<R: IntoResponse>(
        self,
        path: &str,
        handler: impl Fn(&Ctx, Request) -> Result<R> + 'static,
    ) -> Self {
        self.route("GET", path, handler)
    }

    /// A [route](Self::route) for `POST`.
    #[track_caller]
    pub fn post<R: IntoResponse>(
        self,
        path: &str,
        handler: impl Fn(&Ctx, Request) -> Result<R> + 'static,
    ) -> Self {
        self.route("POST", path, handler)
    }

    /// A [route](Self::route) for `PUT`.
    #[track_caller]
    pub fn put<R: IntoResponse>(
        self,
        path: &str,
        handler: impl Fn(&Ctx, Request) -> Result<R> + 'static,
    ) -> Self {
        self.route("PUT", path, handler)
    }

    /// A [route](Self::route) for `DELETE`.
    #[track_caller]
    pub fn delete<R: IntoResponse>(
        self,
        path: &str,
        handler: impl Fn(&Ctx, Request) -> Result<R> + 'static,
    ) -> Self {
        self.route("DELETE", path, handler)
    }

    /// Adds a tool whose schema comes from the type of its handler's arguments.
    pub fn tool<A: DeserializeOwned + JsonSchema, R: Into<Reply>>(
        self,
        name: &str,
        description: &str,
        handler: impl Fn(&Ctx, A) -> Result<R> + 'static,
    ) -> Self {
        self.tool_with(Tool::new(name, description, handler))
    }

    /// Adds a [`Tool`] that has more to declare, such as sealed arguments.
    pub fn tool_with(mut self, tool: Tool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Runs first on every instance with the empty scope, and again for each scope that uses the app.
    /// It returns that scope's own tools.
    pub fn on_load(mut self, handler: impl Fn(&Host, &str) -> Result<Vec<Tool>> + 'static) -> Self {
        self.on_load = Some(Box::new(handler));
        self
    }

    /// Polls a monitor of the manifest. Each line wakes the chats that it is armed for.
    ///
    /// Polls run on an instance of their own, which shares the store and the files, but no memory.
    pub fn monitor(mut self, name: &str, poll: impl Fn(&Host) -> Result<Vec<String>> + 'static) -> Self {
        self.monitors.insert(name.into(), Box::new(poll));
        self
    }

    /// Handles the notices of one kind or, with a final star as in `agent.*`, of a family.
    /// Every handler that matches runs, in the order of their adding.
    pub fn on_notice(mut self, kind: &str, handler: impl Fn(&Ctx, &Notice) -> Result + 'static) -> Self {
        self.notices.push((kind.into(), Box::new(handler)));
        self
    }

    /// Runs once for each delivered wake, when it has ended.
    pub fn on_wake_ended(self, handler: impl Fn(&Ctx, WakeEnded) -> Result + 'static) -> Self {
        self.on_notice("wake.ended", move |ctx, notice| handler(ctx, notice.data()?))
    }

    /// Runs for each `agent.*` notice, of the private session [`Ctx::session_id`].
    pub fn on_agent_event(self, handler: impl Fn(&Ctx, RunEvent) -> Result + 'static) -> Self {
        self.on_notice("agent.*", move |ctx, notice| handler(ctx, notice.event()?))
    }

    /// Runs for each `chat.*` notice, of the observed chat [`Ctx::session_id`].
    pub fn on_chat_event(self, handler: impl Fn(&Ctx, ChatEvent) -> Result + 'static) -> Self {
        self.on_notice("chat.*", move |ctx, notice| handler(ctx, notice.event()?))
    }

    /// Runs when a user of the app has deleted the chat [`Ctx::session_id`].
    pub fn on_session_deleted(self, handler: impl Fn(&Ctx) -> Result + 'static) -> Self {
        self.on_notice("session.deleted", move |ctx, _| handler(ctx))
    }
}
