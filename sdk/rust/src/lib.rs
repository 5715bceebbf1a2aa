//! The Rust SDK for wakehost mini apps.
//!
//! Describe the app with an [`App`], and export it with [`app!`]. Each handler is one transaction:
//! what it stores, publishes and wakes takes effect together if it returns `Ok`, and not at all
//! otherwise. [`Ctx::host`] reaches everything that the host offers.

mod app;
mod backend;
mod ctx;
mod error;
mod event;
pub mod host;
mod notice;
mod packed;
mod request;
mod response;
mod router;
mod tool;

pub use app::App;
pub use ctx::Ctx;
pub use error::{Error, Result};
pub use event::{AgentEvent, ChatEvent, RunEvent, RunOutcome};
pub use host::{DATA_DIR, Host, Outcome, Wake};
pub use http::Method;
pub use notice::{Ending, Notice, WakeEnded};
pub use request::Request;
pub use response::{IntoResponse, Json, Response};
pub use tool::{Reply, Tool};

/// What most apps use, with serde's and schemars' derives.
pub mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};
    pub use serde_json::{Value, json};

    pub use crate::{
        AgentEvent, App, ChatEvent, Ctx, DATA_DIR, Ending, Error, Host, Json, Notice, Outcome, Reply,
        Request, Response, Result, RunEvent, RunOutcome, Tool, Wake, WakeEnded, app, refuse,
    };
}

#[doc(hidden)]
pub use backend::{Backend, Define};

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "packed-mini-app",
        pub_export_macro: true,
        additional_derives: [PartialEq, Eq],
        additional_type_attributes: {
            "wakehost:host/problems@0.1.0/problem": [#[derive(serde::Serialize, serde::Deserialize)]],
            "wakehost:host/wake@0.1.0/delivery": [#[derive(serde::Serialize, serde::Deserialize)]],
            "wakehost:host/wake@0.1.0/outcome": [
                #[derive(serde::Serialize, serde::Deserialize)]
                #[serde(tag = "status", rename_all = "camelCase")]
            ],
            "wakehost:host/monitors@0.1.0/target": [
                #[derive(serde::Serialize)] #[serde(rename_all = "camelCase")]
            ],
            "wakehost:host/transcripts@0.1.0/chat": [
                #[derive(serde::Serialize)] #[serde(rename_all = "camelCase")]
            ],
            "wakehost:host/transcripts@0.1.0/message": [
                #[derive(serde::Serialize, serde::Deserialize)] #[serde(rename_all = "camelCase")]
            ],
            "wakehost:host/connectors@0.1.0/connector-tool": [
                #[derive(serde::Serialize)] #[serde(rename_all = "camelCase")]
            ],
        },
    });
}

use bindings::exports::wakehost::host::backend as exported;
use bindings::wakehost::host as imported;

/// Exports an [`App`] as the component's backend. The expression runs once on each instance.
#[macro_export]
macro_rules! app {
    ($app:expr) => {
        const _: () = {
            // Makes cargo compile again when a shared target folder holds another app of this name.
            const _: Option<&str> = option_env!("WAKEHOST_APP_DIR");
            struct Definition;
            impl $crate::Define for Definition {
                fn app() -> $crate::App {
                    $app
                }
            }
            type Exported = $crate::Backend<Definition>;
    $crate::bindings::export!(Exported with_types_in $crate::bindings);
        };
    };
}

/// Returns a [refusal](Error::refusal), whose formatted message the page or the model reads.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::Error::refusal(format!($($message)+)))
    };
}
