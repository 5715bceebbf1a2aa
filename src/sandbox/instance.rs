//! A running component, its exports, and what its failures are called.

use std::pin::{Pin, pin};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use wasmtime::{Store, Trap, UpdateDeadline, component};

use super::clock::{Cut, Ticker};
use super::engine::runtime;
use super::exports::Exports;
use super::guest::Guest;
use super::{Caller, DataDir, Notice, Program, Request, Response, ToolResult};
use crate::call::{Call, Export, Home, Level};
use crate::contract::error::{Code, Error, Result};
use crate::contract::tools::Declaration;

/// An instance whose call has failed, other than by returning `err`, must be dropped.
pub(crate) struct Instance {
    store: Store<Guest>,
    instance: component::Instance,
    exports: Exports,
    /// The room for a packed route's text.
    text: String,
    bounds: Bounds,
}

struct Bounds {
    home: Arc<Home>,
    ticker: &'static Ticker,
    stop: CancellationToken,
}

/// What an export returned: its value, or the text of its `err`.
pub(crate) type Returned<T> = Result<Result<T, String>>;

impl Instance {
    /// Instantiates a program. `stop` cuts short whatever the instance is doing.
    pub async fn start(
        program: &Program,
        data_dir: &Arc<DataDir>,
        call: Call,
        stop: CancellationToken,
    ) -> Result<Self> {
        let runtime = runtime()?;
        let bounds = Bounds { home: call.home.clone(), ticker: &runtime.ticker, stop };
        let body = usize::try_from(bounds.home.limits().body.as_u64()).unwrap_or(usize::MAX);
        let mut store = Store::new(&runtime.engine, Guest::new(call, data_dir));
        store.limiter(|guest| &mut guest.memory);
        // What is a little too large gets an error from its own check. Only what is far beyond traps.
        store.set_hostcall_fuel(body.saturating_add(body / 2).saturating_add(1024 * 1024));
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(tokio::task::yield_now())))
        });
        store.set_epoch_deadline(1);
        let started = bounds.run(pin!(program.0.component.instantiate_async(&mut store))).await;
        let instance = bounds.judge(store.data(), started)?;
        Ok(Self { store, instance, exports: program.0.exports.clone(), text: String::new(), bounds })
    }

    pub fn call(&mut self) -> &mut Call {
        &mut self.store.data_mut().call
    }

    /// Whether it has been told to stop, or a commit has failed since it started (S6).
    pub fn is_stale(&self) -> bool {
        self.store.data().call.is_stale() || self.bounds.stop.is_cancelled()
    }

    pub async fn load(&mut self, scope: &str) -> Returned<Vec<Declaration>> {
        self.begin(Export::Load);
        let load = self.exports.load.bind(self.instance, &mut self.store)?;
        let ran = self.bounds.run(pin!(load.call_async(&mut self.store, (scope,)))).await;
        let declare = |tool: super::bindings::exports::wakehost::host::backend::Tool| Declaration {
            name: tool.name,
            description: tool.description,
            input_schema: tool.input_schema,
            output_schema: tool.output_schema,
            sealed: tool.sealed,
            annotations: tool.annotations,
        };
        Ok(self.bounds.judge(self.store.data(), ran)?.0.map(|tools| tools.into_iter().map(declare).collect()))
    }

    pub async fn route(&mut self, caller: &Caller<'_>, request: &Request<'_>) -> Returned<Response> {
        self.begin(Export::Route);
        let Some(packed) = &mut self.exports.packed_route else {
            let route = self.exports.route.bind(self.instance, &mut self.store)?;
            let mut call = Box::pin(route.call_async(&mut self.store, (caller, request)));
            let ran = self.bounds.run(call.as_mut()).await;
            drop(call);
            return Ok(self.bounds.judge(self.store.data(), ran)?.0.map(Response::from));
        };
        let route = packed.bind(self.instance, &mut self.store)?;
        let lengths = request.pack(caller, &mut self.text);
        let arguments = (&*self.text, lengths, Some(request.body).filter(|body| !body.is_empty()));
        let ran = self.bounds.run(pin!(route.call_async(&mut self.store, arguments))).await;
        Ok(self.bounds.judge(self.store.data(), ran)?.0)
    }

    pub async fn call_tool(&mut self, caller: Caller<'_>, name: &str, input: &str) -> Returned<ToolResult> {
        self.begin(Export::Tool);
        let call_tool = self.exports.call_tool.bind(self.instance, &mut self.store)?;
        let ran = self.bounds.run(pin!(call_tool.call_async(&mut self.store, (caller, name, input)))).await;
        Ok(self.bounds.judge(self.store.data(), ran)?.0)
    }

    pub async fn poll(&mut self, monitor: &str) -> Returned<Vec<String>> {
        self.begin(Export::Poll);
        let poll = self.exports.poll_monitor.bind(self.instance, &mut self.store)?;
        let ran = self.bounds.run(pin!(poll.call_async(&mut self.store, (monitor,)))).await;
        Ok(self.bounds.judge(self.store.data(), ran)?.0)
    }

    pub async fn notify(&mut self, notice: Notice<'_>) -> Returned<()> {
        self.begin(Export::Notice);
        let notify = self.exports.notify.bind(self.instance, &mut self.store)?;
        let ran = self.bounds.run(pin!(notify.call_async(&mut self.store, (notice,)))).await;
        Ok(self.bounds.judge(self.store.data(), ran)?.0)
    }

    fn begin(&mut self, export: Export) {
        self.call().export = export;
        self.store.set_epoch_deadline(1);
        self.bounds.home.counters.calls.add(1);
    }
}

impl Bounds {
    fn run<F: Future>(&self, call: Pin<&mut F>) -> impl Future<Output = Result<F::Output, Cut>> {
        self.ticker.bounded(call, self.home.limits(), &self.stop)
    }

    /// Turns a failure into its error, and logs it.
    fn judge<T>(&self, guest: &Guest, ran: Result<wasmtime::Result<T>, Cut>) -> Result<T> {
        guest.outputs.iter().for_each(super::output::Output::finish_line);
        match ran {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(trap)) => Err(self.trapped(&trap)),
            Err(cut) => Err(self.cut_short(cut)),
        }
    }

    /// The error names only the kind of trap. The trace may tell of the app's secrets, so it stays in the log.
    #[cold]
    fn trapped(&self, trap: &wasmtime::Error) -> Error {
        let Home { app, log, counters, .. } = &*self.home;
        counters.traps.add(1);
        log.write(Level::Error, &format!("trap: {}\n{trap}", trap.root_cause()));
        // wasmtime does not export this error's type.
        if trap.root_cause().to_string().contains("fuel allocated for hostcalls") {
            let limit = self.home.limits().body;
            return Error::new(
                Code::TooLarge,
                format!("{app} passed far more than the limit `body`, which is {limit}"),
            );
        }
        let kind = trap.downcast_ref::<Trap>().map(|kind| format!(" ({kind})")).unwrap_or_default();
        Error::new(Code::Trap, format!("{app} crashed{kind}: its log has the cause"))
    }

    #[cold]
    fn cut_short(&self, cut: Cut) -> Error {
        let (app, limits) = (&self.home.app, self.home.limits());
        let (code, did, name, limit) = match cut {
            Cut::CpuTime => (Code::CpuLimit, "computed", "cpu-time", limits.cpu_time),
            Cut::CallTime => (Code::Timeout, "ran", "call-time", limits.call_time),
            Cut::Stopped => return Error::service_stopped(app),
        };
        let limit = humantime::format_duration(limit);
        let error = Error::new(
            code,
            format!("a call of {app} {did} for longer than the limit `{name}`, which is {limit}"),
        );
        self.home.log.write(Level::Error, &format!("{code}: {error}"));
        error
    }
}
