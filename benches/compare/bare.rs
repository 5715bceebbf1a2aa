//! Our own Rust guest on bare wasmtime, with no limit, no transaction and none of the host's imports.

use anyhow::{Error, Result, ensure};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use self::exports::wakehost::host::packed::Lengths;
use crate::bench::Bench;

wasmtime::component::bindgen!({ path: "wit", world: "packed-mini-app" });

pub const BARE: &str = "our guest on bare wasmtime";

/// The compiled guest.
pub struct Bare(PackedMiniAppPre<Wasi>);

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
            PackedMiniAppPre::new(linker.instantiate_pre(&component)?)
        };
        link().map(Self).map_err(Error::msg)
    }

    /// A new instance that has loaded, as a function that has it echo `body` and checks the reply.
    pub fn start<'a>(&self, body: &'a [u8]) -> Result<impl FnMut() -> Result<()> + use<'a>> {
        let mut store = Store::new(self.0.engine(), Wasi(WasiCtx::builder().build(), ResourceTable::new()));
        let app = self.0.instantiate(&mut store).map_err(Error::msg)?;
        app.wakehost_host_backend().call_load(&mut store, "").map_err(Error::msg)?.map_err(Error::msg)?;
        let lengths = Lengths { path: 5, query: 0, method: 4, user_id: 3, session_id: 4, scope: 0 };
        Ok(move || {
            let response =
                app.wakehost_host_packed().call_route(&mut store, "/echoPOSTannchat", lengths, Some(body));
            ensure!(response.map_err(Error::msg)?.map_err(Error::msg)?.body == body, "the echo differs");
            Ok(())
        })
    }
}
