//! `host/…` below a tab: what the page library asks of the host.

use axum::Json;
use axum::extract::Request;
use axum::response::{IntoResponse, NoContent, Response};
use http::Method;
use http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::json;

use super::{Tabs, events};
use crate::contract::error::quoted;
use crate::http::control::{AgentAction, ModeChange};
use crate::http::request::parse;
use crate::{Code, Error, Result, Tab};

#[derive(Deserialize)]
struct Text {
    text: String,
}

#[derive(Default, Deserialize)]
struct NewSession {
    agent: Option<String>,
    model: Option<String>,
}

impl Tabs {
    /// Answers a request for `path`, which is the part below `host/`.
    pub(super) async fn page_api(&self, tab: &Tab, path: &str, request: Request) -> Result<Response> {
        let (segments, budgets): (Vec<_>, _) = (path.split('/').collect(), self.budgets(tab));
        if let (&Method::GET, ["agents", id, "events"]) = (request.method(), &segments[..]) {
            return events::of_agent(tab.agent_session(id)?.listen()?, request, budgets.streams.share()?)
                .await;
        }
        let (parts, body) = request.into_parts();
        let body = self.body_limit.read(body, Some(budgets.uploads.share()?)).await?;
        let done = |()| NoContent.into_response();
        Ok(match (parts.method, &segments[..]) {
            (Method::GET, ["context"]) => {
                let digest = self.host.app(tab.app_id())?.status().digest;
                let (app, user, session) = (tab.app_id(), tab.user_id(), tab.session_id());
                Json(json!({ "app": app, "userId": user, "sessionId": session, "digest": digest }))
                    .into_response()
            }
            (Method::GET, ["snapshot.js"]) => {
                ([(CONTENT_TYPE, "text/javascript")], include_str!("../../../web/snapshot.js"))
                    .into_response()
            }
            (Method::POST, ["append"]) => {
                let Text { text } = parse(&body)?;
                drop(body);
                done(tab.append(&text).await?)
            }
            (Method::GET, ["window"]) => Json(tab.window()?).into_response(),
            (Method::PUT, ["window"]) => {
                Json(tab.set_mode(parse::<ModeChange>(&body)?.mode).await?).into_response()
            }
            (Method::PUT, ["window", "state"]) => done(tab.save_state(&parse::<Text>(&body)?.text).await?),
            (Method::GET, ["agents"]) => Json(tab.agent_sessions()?).into_response(),
            (Method::POST, ["agents"]) => {
                let NewSession { agent, model } = parse::<Option<_>>(&body)?.unwrap_or_default();
                Json(tab.create_agent_session(agent, model).await?.info()?).into_response()
            }
            (Method::GET, ["agents", id]) => Json(tab.agent_session(id)?.info()?).into_response(),
            (Method::DELETE, ["agents", id]) => done(tab.agent_session(id)?.remove().await?),
            (Method::POST, ["agents", id, "actions"]) => {
                parse::<AgentAction>(&body)?.apply(&tab.agent_session(id)?).await?.into_response()
            }
            (Method::POST, ["agents", id, "panel"]) => done(tab.open_panel(id)?),
            (method, _) => {
                return Err(Error::new(
                    Code::NotFound,
                    format!("the page API has no {method} {}", quoted(path)),
                ));
            }
        })
    }
}
