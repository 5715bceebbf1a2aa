//! An Extism plugin that echoes, on Extism's own Rust PDK.

use extism_pdk::{FnResult, plugin_fn};

#[plugin_fn]
pub fn echo(body: Vec<u8>) -> FnResult<Vec<u8>> {
    Ok(body)
}
