//! `GET /v1/events`: what changed in the host, and what the host application is asked to do.

use std::collections::BTreeSet;
use std::iter;

use axum::response::Response;
use futures_util::{FutureExt, stream};
use serde::de::IntoDeserializer;
use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Api;
use crate::duties::{Asked, DutyKind, Request};
use crate::http::request::QueryParams;
use crate::http::sse;
use crate::{Change, Code, Error, Id, Result};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Served {
    /// The kinds of duty that this stream serves, joined by commas: all by default, and none where it is empty.
    #[param(nullable = false)]
    duties: Option<String>,
    /// The ids of the requests that an earlier stream has brought, joined by commas. Those that have ended since
    /// get their `request.ended` at once.
    #[serde(default)]
    held: String,
}

/// An event of the stream.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub(super) enum HostEvent {
    Change(Change),
    Duty(DutyEvent),
}

/// The beginning or the end of a request.
#[derive(Serialize, ToSchema)]
#[serde(tag = "type")]
pub(super) enum DutyEvent {
    /// Do this, and reply at `/v1/requests/{id}`.
    #[serde(rename = "request")]
    Request { request: Request },
    /// It has been answered or withdrawn: close its dialog or panel, or stop its run.
    #[serde(rename = "request.ended")]
    Ended { id: Id },
}

/// Streams what changes from now on, and the requests that wait. Each event is named after its data's `type`.
/// No change is replayed: after connecting, and after a `reset`, fetch what you show.
#[utoipa::path(get, path = "/v1/events", params(Served), responses(
    (status = 200, description = "Server-sent events, whose data has this shape", body = HostEvent, content_type = "text/event-stream"),
))]
pub(super) async fn watch_changes(
    api: Api,
    QueryParams(Served { duties, held }): QueryParams<Served>,
) -> Result<Response> {
    let kinds = duties.map_or_else(|| Ok(DutyKind::ALL.to_vec()), |names| kinds(&names))?;
    let (changes, mut requests) = (api.host.changes(), api.host.serve(&kinds));
    let waiting: Vec<Asked> = iter::from_fn(|| requests.next().now_or_never()?).collect();
    let mut ended: BTreeSet<&str> = held.split(',').filter(|id| !id.is_empty()).collect();
    for asked in &waiting {
        if let Asked::Request(request) = asked {
            ended.remove(&*request.id);
        }
    }
    let missed = ended.into_iter().map(|id| Asked::Ended(id.into())).chain(waiting);
    let first = missed.fold(sse::COMMENT.to_owned(), |first, asked| first + &HostEvent::from(asked).block());
    let blocks = stream::unfold((changes, requests), |(mut changes, mut requests)| async {
        // A run's `turn.started` is a change, and comes before its request.
        let event = tokio::select! {
            biased;
            change = changes.next() => HostEvent::Change(change?),
            asked = requests.next() => HostEvent::from(asked?),
        };
        Some((event.block(), (changes, requests)))
    });
    Ok(sse::response(first, blocks))
}

impl From<Asked> for HostEvent {
    fn from(asked: Asked) -> Self {
        Self::Duty(match asked {
            Asked::Request(request) => DutyEvent::Request { request: Request::clone(&request) },
            Asked::Ended(id) => DutyEvent::Ended { id },
        })
    }
}

impl HostEvent {
    fn block(&self) -> String {
        let name = match self {
            Self::Change(change) => change.kind(),
            Self::Duty(DutyEvent::Request { .. }) => "request",
            Self::Duty(DutyEvent::Ended { .. }) => "request.ended",
        };
        sse::block(None, name, &serde_json::to_string(self).expect("an event has only string keys"))
    }
}

fn kinds(names: &str) -> Result<Vec<DutyKind>> {
    let kind = |name: &str| {
        let name: StrDeserializer<serde::de::value::Error> = name.into_deserializer();
        DutyKind::deserialize(name)
            .map_err(|cause| Error::new(Code::BadRequest, format!("`duties` is wrong: {cause}")))
    };
    names.split(',').filter(|name| !name.is_empty()).map(kind).collect()
}
