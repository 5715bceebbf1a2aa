//! Extism, through its C library: its Rust crate would bring a second wasmtime into our build.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Result, ensure};
use libloading::Library;

use crate::bench::Bench;

type Handle = *mut c_void;
type Message = *mut *mut c_char;

/// The compiled plugin that echoes. The signatures are those of `extism.h`.
pub struct Extism {
    compiled: Handle,
    new: unsafe extern "C" fn(Handle, Message) -> Handle,
    call: unsafe extern "C" fn(Handle, *const c_char, *const u8, u64) -> i32,
    output_length: unsafe extern "C" fn(Handle) -> u64,
    output_data: unsafe extern "C" fn(Handle) -> *const u8,
    free: unsafe extern "C" fn(Handle),
}

pub struct Plugin<'a>(&'a Extism, Handle);

impl Extism {
    /// A mini app needs WASI, for its clock, its random numbers and its files, and Extism's README turns it on.
    pub fn compile(bench: &Bench, with_wasi: bool) -> Result<Self> {
        type Compile = unsafe extern "C" fn(*const u8, u64, *const Handle, u64, bool, Message) -> Handle;
        let wasm = bench.extism_plugin()?;
        // SAFETY: the signatures are those of the pinned version. The library has threads, and is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(bench.extism()?)?));
            let compile = library.get::<Compile>("extism_compiled_plugin_new")?;
            let compiled = compile(wasm.as_ptr(), wasm.len() as u64, null(), 0, with_wasi, &mut null_mut());
            ensure!(!compiled.is_null(), "Extism cannot compile the plugin");
            Ok(Self {
                compiled,
                new: *library.get("extism_plugin_new_from_compiled")?,
                call: *library.get("extism_plugin_call")?,
                output_length: *library.get("extism_plugin_output_length")?,
                output_data: *library.get("extism_plugin_output_data")?,
                free: *library.get("extism_plugin_free")?,
            })
        }
    }

    pub fn start(&self) -> Result<Plugin<'_>> {
        // SAFETY: `compiled` is never freed.
        let plugin = unsafe { (self.new)(self.compiled, &mut null_mut()) };
        ensure!(!plugin.is_null(), "Extism cannot start the plugin");
        Ok(Plugin(self, plugin))
    }
}

impl Plugin<'_> {
    pub fn echo(&mut self, body: &[u8]) -> Result<()> {
        let Self(extism, plugin) = *self;
        // SAFETY: the plugin lives, and its output is valid until its next call.
        unsafe {
            let status = (extism.call)(plugin, c"echo".as_ptr(), body.as_ptr(), body.len() as u64);
            ensure!(status == 0, "the plugin failed with {status}");
            let length = (extism.output_length)(plugin) as usize;
            ensure!(
                std::slice::from_raw_parts((extism.output_data)(plugin), length) == body,
                "the echo differs"
            );
        }
        Ok(())
    }
}

impl Drop for Plugin<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the plugin after this.
        unsafe { (self.0.free)(self.1) }
    }
}
