//! From a file's bytes to a compiled and linked component, or to the reason why it is no mini app.

use std::borrow::Cow;
use std::sync::Arc;

use wasmtime::Engine;
use wasmtime::component::{Component, InstancePre};

use super::Cache;
use super::engine::runtime;
use super::exports::Exports;
use super::guest::Guest;
use crate::contract::error::{Code, Error, Result, quoted};

/// The WIT package, and the version of it, that `wit/` holds.
pub(super) const PACKAGE: &str = "wakehost:host/";
pub(super) const VERSION: &str = "0.1.0";
const CORE_MODULE: &[u8] = b"\0asm\x01\0\0\0";

/// A component that is ready to be instantiated.
#[derive(Clone)]
pub(crate) struct Program(pub(super) Arc<Linked>);

pub(super) struct Linked {
    pub component: InstancePre<Guest>,
    pub exports: Exports,
}

impl Program {
    /// Takes the component with this digest from the cache, or compiles the bytes that `read` gives. This blocks.
    pub fn load<'a>(
        cache: &Cache,
        digest: &str,
        read: impl FnOnce() -> Result<Cow<'a, [u8]>>,
    ) -> Result<Self> {
        let runtime = runtime()?;
        let engine = &runtime.engine;
        let component = match cache.get(engine, digest) {
            Some(component) => component,
            None => {
                let compiled = compile(engine, &read()?)?;
                if let Err(error) =
                    compiled.serialize().and_then(|artifact| Ok(cache.put(engine, digest, &artifact)?))
                {
                    tracing::warn!(%error, "cannot write to the compile cache");
                }
                // From its file, the code is shared and can be paged out.
                cache.get(engine, digest).unwrap_or(compiled)
            }
        };
        let with_exports = |component| Ok(Linked { exports: Exports::find(&component)?, component });
        let linked = runtime.linker.instantiate_pre(&component).and_then(with_exports);
        linked.map(Arc::new).map(Self).map_err(|cause| refused(&misfit(engine, &component, &cause)))
    }
}

fn compile(engine: &Engine, bytes: &[u8]) -> Result<Component> {
    if bytes.starts_with(CORE_MODULE) {
        return Err(refused("is a core WebAssembly module, and a component is needed"));
    }
    if !bytes.starts_with(&CORE_MODULE[..4]) {
        return Err(refused("is not WebAssembly, and a component is needed"));
    }
    Component::from_binary(engine, bytes)
        .map_err(|cause| refused(&format!("is not a valid component ({cause:#})")))
}

/// Why a valid component does not link.
fn misfit(engine: &Engine, component: &Component, cause: &wasmtime::Error) -> String {
    let world = component.component_type();
    let exports: Vec<_> = world.exports(engine).map(|(name, _)| name).collect();
    let imports = world.imports(engine).map(|(name, _)| name);
    let ours = exports.iter().copied().chain(imports).filter(|name| name.starts_with(PACKAGE));
    if let Some((_, version)) =
        ours.filter_map(|name| name.split_once('@')).find(|(_, version)| *version != VERSION)
    {
        return format!("was built for version {version} of the WIT, and this wakehost has {VERSION}");
    }
    if !exports.iter().any(|name| name.starts_with(&format!("{PACKAGE}backend"))) {
        return format!(
            "was built for another world: it exports {}, and no {PACKAGE}backend",
            quoted(&exports.join(", "))
        );
    }
    format!("does not fit this host ({cause:#})")
}

fn refused(why: &str) -> Error {
    let fix = format!("build it for the world {PACKAGE}mini-app@{VERSION}, as `wakehost build` does");
    Error::new(Code::BadComponent, format!("the app's component {why}: {fix}"))
}
