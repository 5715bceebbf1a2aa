//! The agent's requests for permission, while they wait for the author.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use parking_lot::Mutex;
use serde::Deserialize;

use super::Workbench;
use crate::drivers::{Reply, Update};
use crate::http::request::{JsonBody, PathParam};
use crate::{Code, Error, Result};

/// By turn and request.
#[derive(Default)]
pub(super) struct Permissions(Mutex<HashMap<(String, u32), Reply>>);

impl Permissions {
    /// Keeps the update's reply, if it is a request.
    pub fn note(&self, turn: &str, update: &Update) {
        if let Update::Permission { id, reply, .. } = update {
            let mut waiting = self.0.lock();
            waiting.retain(|_, reply| reply.is_awaited());
            waiting.insert((turn.into(), *id), reply.clone());
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Decision {
    id: u32,
    choice: usize,
}

pub(super) async fn decide(
    State(bench): State<Arc<Workbench>>,
    PathParam(turn): PathParam<String>,
    JsonBody(Decision { id, choice }): JsonBody<Decision>,
) -> Result<StatusCode> {
    let taken = bench.permissions.0.lock().get(&(turn, id)).is_some_and(|reply| reply.choose(choice));
    taken
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| Error::new(Code::NotFound, "no request for permission waits for this choice"))
}
