//! The one test binary: linking wasmtime once keeps the build short.

mod author;
mod drivers;
mod formats;
mod harness;
mod http;
mod languages;
mod mcp;
mod rules;
mod sandbox;
