//! What each of a scenario's actions does.

use std::time::Duration;

use anyhow::{Context, Result};
use axum::response::IntoResponse;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, Request, Response, StatusCode};
use serde_json::Value;

use super::checks::{Failure, Found, fits, same, shown};
use super::scenario::{Failing, Restart, Step};
use super::stage::{Seat, Stage};
use crate::contract::ids::{qualified, unqualified};
use crate::duties::Reply;
use crate::{Code, SessionOptions};

/// Whom a step means that names no `user`.
const USER: &str = "user";

/// An action's result, if it has one.
pub(super) type Acted = Result<Option<Found>, Failure>;

impl Stage<'_> {
    pub(super) async fn act(&mut self, step: &Step) -> Acted {
        match step {
            Step { route: Some(route), .. } => return self.route(route, step).await,
            Step { wake: Some(wanted), .. } => return self.wake(*wanted, step).await,
            Step { tool: Some(tool), .. } => return self.tool(tool, step).await,
            Step { event: Some(name), .. } => return self.event(name, step),
            Step { stored: Some(key), .. } => return self.stored(key, step).await,
            Step { poll: Some(monitor), .. } => return self.poll(monitor, step).await,
            Step { run: Some(wanted), .. } => return self.runs.take(*wanted),
            Step { call: Some(tool), .. } => {
                return self.runs.call(&qualified(self.app.id(), tool), step).await;
            }
            Step { answer: Some(_), .. } => return self.runs.answer().await,
            Step { called: Some(tool), .. } => {
                let none =
                    || Failure::mismatch("", "the app did not call it", format!("a call of {tool}"), "none");
                let input = self.connectors.called(tool)?.ok_or_else(none)?;
                return Ok(Some(Found::new("the connector's input", input.to_string())));
            }
            Step { log: Some(_), .. } => {
                let lines: Vec<_> = self.app.log(0).into_iter().map(|line| line.text).collect();
                return Ok(Some(Found::new("the log", lines.join("\n"))));
            }
            Step { requested: Some(path), .. } => {
                let none =
                    || Failure::mismatch("", "the app did not ask", format!("a request for {path}"), "none");
                return Ok(Some(Found::new("the request", self.origin.requested(path).ok_or_else(none)?)));
            }
            Step { no_event: Some(name), .. } => {
                if let Some(event) = self.seat(step)?.heard.get(name).and_then(|events| events.front()) {
                    return Err(Failure::mismatch(
                        "",
                        &format!("the page got `{name}`"),
                        "none",
                        shown(&event.data),
                    ));
                }
            }
            Step { open: Some(name), .. } => self.open(name, true, step).await?,
            Step { view: Some(name), .. } => self.open(name, false, step).await?,
            Step { close: Some(name), .. } => {
                self.named(name)?.session()?.clone().close(&self.app, true).await?
            }
            Step { delete: Some(name), .. } => {
                let seat = self.named(name)?;
                seat.session()?.delete().await?;
                (seat.session, seat.turn) = (None, None);
            }
            Step { finish: Some(_), .. } => {
                let turn = self.seat(step)?.turn.take();
                turn.context("the session has no turn to finish: `wake = true` starts one")?.finish().await?;
            }
            Step { settings: Some(settings), .. } => self.app.set_settings(settings.clone()).await?,
            Step { grants: Some(grants), .. } => self.grant(grants.clone()).await?,
            Step { serve: Some(path), .. } => self.serve(path, step)?,
            Step { restart: Some(Restart::Service), .. } => self.restart_service().await?,
            Step { restart: Some(Restart::Host), .. } => self.restart_host().await?,
            Step { sign_in: Some(account), .. } => {
                self.host.sign_in(step.user.as_deref().unwrap_or(USER), account).await?
            }
            Step { sign_out: Some(_), .. } => {
                self.host.sign_out(step.user.as_deref().unwrap_or(USER)).await?
            }
            Step { connector: Some(tool), .. } => {
                let reply = match step.fails() {
                    true => Reply::Failed { detail: format!("{tool} has failed") },
                    false => Reply::ConnectorResult { output: step.body.clone().unwrap_or_default() },
                };
                self.connectors.set(tool, reply)?;
            }
            Step { say: Some(text), .. } => self.runs.say(text).await?,
            Step { permit: Some(tool), .. } => self.runs.permit(tool, step).await?,
            Step { ask: Some(question), .. } => self.runs.ask(question).await?,
            Step { end: Some(text), .. } => self.runs.end(text, step.fails()).await?,
            _ => {}
        }
        Ok(None)
    }

    async fn open(&mut self, name: &str, in_session: bool, step: &Step) -> Result<()> {
        let earlier = self.seats.remove(name);
        let user = step.user.as_ref().or(earlier.as_ref().map(|seat| &seat.user));
        let user = user.map_or(USER, String::as_str).to_owned();
        let mut seat = if in_session {
            let (scope, writable) = (step.scope.clone(), step.writable);
            let options =
                SessionOptions { user_id: user.clone(), scope, writable, ..SessionOptions::default() };
            let session = self.host.session_with(name, options).await?;
            let tab = session.open(&self.app).await?;
            Seat::new(user, Some(session), tab)?
        } else {
            let tab = self.app.view(&user).await?;
            Seat::new(user, None, tab)?
        };
        if let Some(earlier) = earlier {
            (seat.turn, seat.heard) = (earlier.turn, earlier.heard);
        }
        self.seats.insert(name.to_owned(), seat);
        self.current = Some(name.to_owned());
        Ok(())
    }

    async fn route(&mut self, route: &str, step: &Step) -> Acted {
        let form =
            || format!("{route:?} must be a method and a path, percent-encoded, such as \"POST /move\"");
        let (method, path) =
            route.split_once(' ').filter(|(_, path)| path.starts_with('/')).with_context(form)?;
        let (headers, body) = message(step)?;
        let mut request = Request::builder().method(method).uri(path).body(body).with_context(form)?;
        *request.headers_mut() = headers;

        let (status, text) = match self.seat(step)?.tab.route(request).await {
            Ok(response) => (response.status(), String::from_utf8_lossy(response.body()).into_owned()),
            Err(problem) => (problem.clone().into_response().status(), serde_json::to_string(&problem)?),
        };
        if !step.status.map_or(status.is_success(), |expected| status == expected) {
            let expected = step.status.map_or("2xx".into(), |expected| expected.to_string());
            let found = format!("{}, with {}", status.as_u16(), shown(&text));
            return Err(Failure::mismatch(
                "status",
                &format!("the status of {route} differs"),
                expected,
                found,
            ));
        }
        Ok(Some(Found::new("the response", text)))
    }

    async fn wake(&mut self, wanted: bool, step: &Step) -> Acted {
        let (host, app) = (self.host.clone(), self.app.clone());
        let seat = self.seat(step)?;
        seat.finish_turn().await?;
        app.settle().await?;
        seat.turn = host.next_turn_within(Some(seat.session()?.id()), Duration::ZERO).await?;
        let Some(turn) = seat.turn.as_ref().map(|turn| turn.info()) else {
            return if wanted {
                Err(Failure::mismatch("", "the chat was not woken", "a wake", "none"))
            } else {
                Ok(None)
            };
        };
        let message = turn.message.clone().unwrap_or_default();
        if !wanted {
            return Err(Failure::mismatch("", "the chat was woken", "no wake", shown(&message)));
        }
        let tools = turn.answer_tools.iter().filter_map(|name| Some(unqualified(name)?.1.to_owned()));
        same("tools", step.tools.clone(), tools.collect())?;
        same("key", step.key.as_deref(), turn.key.as_deref().unwrap_or_default())?;
        Ok(Some(Found::new("the wake's message", message)))
    }

    async fn tool(&mut self, tool: &str, step: &Step) -> Acted {
        let name = qualified(self.app.id(), tool);
        let arguments = step.arguments.as_ref().unwrap_or(&Value::Null);
        let output = self.seat(step)?.session()?.call(&name, arguments).await?;
        failed_as_told(step, "the tool", output.is_error, output.code, &output.text)?;
        same("terminate", step.terminate, output.terminate)?;
        if let Some(expected) = &step.shown {
            fits("shown", "what the chat shows", expected, &output.shown_arguments)?;
        }
        Ok(Some(Found { what: "the tool's result", text: output.text, structured: output.structured }))
    }

    fn event(&mut self, name: &str, step: &Step) -> Acted {
        let heard = &mut self.seat(step)?.heard;
        let events = heard.entry(name.to_owned()).or_default();
        let event = if step.latest { std::mem::take(events).pop_back() } else { events.pop_front() };
        let Some(event) = event else {
            let others =
                heard.iter().filter(|(_, events)| !events.is_empty()).map(|(name, _)| format!("`{name}`"));
            let found = others.reduce(|list, name| format!("{list}, {name}")).unwrap_or("none".into());
            return Err(Failure::mismatch("", "the page got no such event", format!("`{name}`"), found));
        };
        Ok(Some(Found::new("the event's data", event.data.clone())))
    }

    async fn stored(&mut self, key: &str, step: &Step) -> Acted {
        let value = self.app.stored(key).await?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let differs = format!("the store differs at {}", shown(key));
        match (value, step.missing) {
            (None, false) => Err(Failure::mismatch("", &differs, "a value", "no such key")),
            (Some(value), true) => Err(Failure::mismatch("missing", &differs, "no such key", shown(&value))),
            (value, _) => Ok(value.map(|value| Found::new("the stored value", value))),
        }
    }

    async fn poll(&mut self, monitor: &str, step: &Step) -> Acted {
        let (text, code) = match self.app.poll(monitor).await {
            Ok(lines) => (lines.join("\n"), None),
            Err(error) => (error.detail, Some(error.code)),
        };
        failed_as_told(step, "the poll", code.is_some(), code, &text)?;
        Ok(Some(Found::new("the poll's result", text)))
    }

    fn serve(&self, path: &str, step: &Step) -> Result<()> {
        anyhow::ensure!(
            path.starts_with('/') && !path.contains('?'),
            "{path:?} must be a path, with no query"
        );
        let (headers, body) = message(step)?;
        let mut response = Response::new(body);
        *response.status_mut() = StatusCode::from_u16(step.status.unwrap_or(200))?;
        *response.headers_mut() = headers;
        self.origin.serve(path, response);
        Ok(())
    }
}

/// The step's `headers` and `body`.
fn message(step: &Step) -> Result<(HeaderMap, Bytes)> {
    let header = |(name, value): (&String, &String)| {
        Some((name.parse::<http::HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?))
    };
    let headers =
        step.headers.iter().map(|pair| header(pair).with_context(|| format!("{pair:?} is no HTTP header")));
    let mut headers = headers.collect::<Result<HeaderMap>>()?;
    let (media_type, body) = match &step.body {
        None => return Ok((headers, Bytes::new())),
        Some(Value::String(text)) => ("text/plain; charset=utf-8", text.clone()),
        Some(json) => ("application/json", json.to_string()),
    };
    headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(media_type));
    Ok((headers, body.into()))
}

/// Checks a call's success or failure against the step's `error`.
pub(super) fn failed_as_told(
    step: &Step,
    what: &str,
    failed: bool,
    code: Option<Code>,
    text: &str,
) -> Result<(), Failure> {
    let code = code.map(|code| code.to_string());
    let (expected, holds) = match &step.error {
        None | Some(Failing::Any(false)) => ("success".into(), !failed),
        Some(Failing::Any(true)) => ("an error".into(), failed),
        Some(Failing::With(wanted)) => (format!("the error {wanted}"), code.as_ref() == Some(wanted)),
    };
    if holds {
        return Ok(());
    }
    let (how, found) = match (failed, code) {
        (false, _) => ("succeeded", "success".into()),
        (true, None) => ("failed", "an error".into()),
        (true, Some(code)) => ("failed", format!("the error {code}")),
    };
    Err(Failure::mismatch(
        "error",
        &format!("{what} {how}"),
        expected,
        format!("{found}, with {}", shown(text)),
    ))
}
