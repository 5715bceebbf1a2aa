//! The WIT's `backend`, on top of an [`App`].

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::marker::PhantomData;

use crate::error::Kind;
use crate::exported::{self, Caller, Guest, ToolResult};
use crate::host::STAGED;
use crate::{App, Ctx, Error, Host, Notice, Response, Result, Tool, refuse};

/// What [`app!`](crate::app!) implements.
pub trait Define {
    /// Describes the app.
    fn app() -> App;
}

/// The exports of the app that `D` defines.
pub struct Backend<D>(PhantomData<D>);

thread_local! {
    static APP: OnceCell<App> = const { OnceCell::new() };
    /// The tools loaded so far. For a repeated name, the latest load wins.
    static TOOLS: RefCell<BTreeMap<String, Tool>> = const { RefCell::new(BTreeMap::new()) };
    /// The running route's method and path, for the log: its handler takes the request.
    static ROUTE: RefCell<String> = const { RefCell::new(String::new()) };
}

impl<D: Define> Backend<D> {
    fn with_app<T>(call: impl FnOnce(&App) -> Result<T>) -> Result<T> {
        APP.with(|app| call(app.get_or_init(D::app)))
    }
}

impl<D: Define> Guest for Backend<D> {
    fn load(scope: String) -> Result<Vec<exported::Tool>, String> {
        Self::with_app(|app| {
            let mut tools = if scope.is_empty() { app.tools.clone() } else { Vec::new() };
            if let Some(on_load) = &app.on_load {
                tools.extend(on_load(&Host::default(), &scope)?);
            }
            let named = tools.iter().map(|tool| (tool.declared.name.clone(), tool.clone()));
            TOOLS.with_borrow_mut(|loaded| loaded.extend(named));
            Ok(tools.into_iter().map(|tool| tool.declared).collect())
        })
        .map_err(|error| error.report(format_args!("load")))
    }

    fn route(caller: Caller, request: exported::Request) -> Result<exported::Response, String> {
        STAGED.set(false);
        let exported::Request { method, path, query, headers, body } = request;
        ROUTE.with_borrow_mut(|route| {
            route.clear();
            route.extend([&method, " ", &path]);
        });
        let answer = Self::with_app(|app| {
            let (handler, params) = app.router.find(&method, &path)?;
            handler(&Ctx::new(caller), crate::Request { method, path, query, headers, body, params })
        });
        let Response { status, headers, body } = match answer {
            Ok(response) => response,
            // Any response commits, so a refusal that follows a write has to fail the call instead.
            Err(Error(Kind::Refusal { status, message })) if !STAGED.get() => {
                Response::refusal(status, &message)
            }
            Err(error) => return Err(ROUTE.with_borrow(|route| error.report(format_args!("{route}")))),
        };
        Ok(exported::Response { status, headers, body })
    }

    fn call_tool(caller: Caller, name: String, input: String) -> Result<ToolResult, String> {
        TOOLS
            .with_borrow(|tools| {
                tools.get(&name).ok_or("no such tool is loaded")?.call(&Ctx::new(caller), &input)
            })
            .map(|reply| reply.0)
            .map_err(|error| error.report(format_args!("tool {name}")))
    }

    fn poll_monitor(name: String) -> Result<Vec<String>, String> {
        Self::with_app(|app| match app.monitors.get(&name) {
            Some(poll) => poll(&Host::default()),
            None => {
                refuse!("the manifest declares the monitor {name}; add `.monitor({name:?}, ..)` to the app")
            }
        })
        .map_err(|error| error.report(format_args!("monitor {name}")))
    }

    fn notify(notice: exported::Notice) -> Result<(), String> {
        let exported::Notice { kind, user_id, session_id, data } = notice;
        let user_id = user_id.unwrap_or_default();
        let ctx = Ctx::new(Caller { user_id, session_id, scope: String::new(), delivery: None });
        let notice = Notice { kind, data };
        Self::with_app(|app| {
            let mut handlers = app.notices.iter().filter(|(kinds, _)| notice.is(kinds));
            handlers.try_for_each(|(_, handler)| handler(&ctx, &notice))
        })
        .map_err(|error| error.report(format_args!("notice {}", notice.kind)))
    }
}
