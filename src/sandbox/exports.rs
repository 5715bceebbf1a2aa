//! A component's exports: checked once for the program, and bound to an instance when that first needs each.

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{
    ComponentExportIndex, ComponentNamedList, Instance, InstancePre, Lift, Lower, TypedFunc,
};
use wasmtime::error::Context;
use wasmtime::{Result, Store, bail};

use super::bindings::exports::wakehost::host::backend::{self, Tool};
use super::bindings::exports::wakehost::host::packed::Lengths;
use super::guest::Guest;
use super::program::{PACKAGE, VERSION};
use super::{Caller, Notice, Request, Response, ToolResult};
use crate::contract::error::{Code, Error};

type Bound<A, T> = TypedFunc<A, (Result<T, String>,)>;
type Text = &'static str;
type Body = Option<&'static [u8]>;

#[derive(Clone)]
pub(super) struct Exports {
    pub load: Export<(Text,), Vec<Tool>>,
    pub route: Export<(&'static Caller<'static>, &'static Request<'static>), backend::Response>,
    pub packed_route: Option<Export<(Text, Lengths, Body), Response>>,
    pub call_tool: Export<(Caller<'static>, Text, Text), ToolResult>,
    pub poll_monitor: Export<(Text,), Vec<String>>,
    pub notify: Export<(Notice<'static>,), ()>,
}

/// A function that takes `A`, and gives `T` or the text of an `err`.
pub(super) struct Export<A, T> {
    index: ComponentExportIndex,
    bound: Option<Bound<A, T>>,
}

impl Exports {
    pub fn find(program: &InstancePre<Guest>) -> Result<Self> {
        let interface =
            |name| program.component().get_export_index(None, format!("{PACKAGE}{name}@{VERSION}"));
        let backend = interface("backend").context("it exports no backend")?;
        Ok(Self {
            load: Export::find(program, &backend, "load")?,
            route: Export::find(program, &backend, "route")?,
            packed_route: interface("packed").map(|it| Export::find(program, &it, "route")).transpose()?,
            call_tool: Export::find(program, &backend, "call-tool")?,
            poll_monitor: Export::find(program, &backend, "poll-monitor")?,
            notify: Export::find(program, &backend, "notify")?,
        })
    }
}

impl<A: ComponentNamedList + Lower, T: Lift> Export<A, T> {
    fn find(program: &InstancePre<Guest>, interface: &ComponentExportIndex, name: &str) -> Result<Self> {
        let Some((ComponentItem::ComponentFunc(function), index)) =
            program.component().get_export(Some(interface), name)
        else {
            bail!("it exports no function `{name}`");
        };
        function
            .typecheck::<A, (Result<T, String>,)>(&program.instance_type())
            .with_context(|| format!("its `{name}` has another type"))?;
        Ok(Self { index, bound: None })
    }

    /// It fails only for a component that exports a function's type under the function's name.
    pub fn bind(&mut self, instance: Instance, store: &mut Store<Guest>) -> Result<Bound<A, T>, Error> {
        if let Some(bound) = self.bound {
            return Ok(bound);
        }
        let unfit =
            |cause| Error::new(Code::BadComponent, format!("an export of the app is no function: {cause}"));
        Ok(*self.bound.insert(instance.get_typed_func(store, self.index).map_err(unfit)?))
    }
}

/// A copy is for another instance.
impl<A, T> Clone for Export<A, T> {
    fn clone(&self) -> Self {
        Self { index: self.index, bound: None }
    }
}
