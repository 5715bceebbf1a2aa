//! Our own Rust guest on bare wasmtime, with no limit, no transaction and none of the host's imports.

use anyhow::{Error, Result, ensure};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::exports::wakehost::host::backend::{Caller, Request};
use crate::bench::Bench;

wasmtime::component::bindgen!({ path: "wit", world: "mini-app" });

pub const BARE: &str = "our guest on bare wasmtime";

/// The compiled guest.
pub struct Bare(MiniAppPre<Wasi>);

struct Wasi(WasiCtx, ResourceTable);

impl WasiView for Wasi {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

impl Bare {
    pub fn compile(bench: &Bench) -> Result<Self> {
        let (engine, file) = (Engine::default(), bench.guest("echo")?.join("app.wasm"));
        let link = || {
            let (component, mut linker) = (Component::from_file(&engine, file)?, Linker::new(&engine));
            wasmtime_wasi::p2::add_to_linker_sync(&mut linker)?;
            let world = component.component_type();
            for (name, import) in world.imports(&engine).filter(|(name, _)| name.starts_with("wakehost:")) {
                let (ComponentItem::ComponentInstance(interface), mut ours) =
                    (import.ty, linker.instance(name)?)
                else {
                    continue;
                };
                for (name, _) in interface
                    .exports(&engine)
                    .filter(|(_, it)| matches!(it.ty, ComponentItem::ComponentFunc(_)))
                {
                    ours.func_new(name, |_, _, _, _| wasmtime::bail!("the echo calls no import"))?;
                }
            }
            MiniAppPre::new(linker.instantiate_pre(&component)?)
        };
        link().map(Self).map_err(Error::msg)
    }

    /// A new instance that has loaded, as a function that has it echo `body` and checks the reply.
    pub fn start<'a>(&self, body: &'a [u8]) -> Result<impl FnMut() -> Result<()> + use<'a>> {
        let mut store = Store::new(self.0.engine(), Wasi(WasiCtx::builder().build(), ResourceTable::new()));
        let app = self.0.instantiate(&mut store).map_err(Error::msg)?;
        app.wakehost_host_backend().call_load(&mut store, "").map_err(Error::msg)?.map_err(Error::msg)?;
        let (user_id, session_id) = ("ann".into(), Some("chat".into()));
        let caller = Caller { user_id, session_id, scope: String::new(), delivery: None };
        let (method, path, query) = ("POST".into(), "/echo".into(), String::new());
        let request = Request { method, path, query, headers: Vec::new(), body: body.into() };
        Ok(move || {
            let response = app.wakehost_host_backend().call_route(&mut store, &caller, &request);
            ensure!(response.map_err(Error::msg)?.map_err(Error::msg)?.body == body, "the echo differs");
            Ok(())
        })
    }
}
