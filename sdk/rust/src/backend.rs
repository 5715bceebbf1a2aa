//! The WIT's `backend`, on top of an [`App`].

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::marker::PhantomData;

use crate::exported::{self, Caller, Guest, ToolResult};
use crate::{App, Ctx, Error, Host, Notice, Result, Tool, refuse};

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
}

impl<D: Define> Backend<D> {
    pub(crate) fn with_app<T>(call: impl FnOnce(&App) -> T) -> T {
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
        .map_err(|error: Error| error.report(format_args!("load")))
    }

    fn route(_: Caller, _: exported::Request) -> Result<exported::Response, String> {
        Err("this component takes its routes through `packed`".into())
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
