//! Does the actions to a real host with the probe, and describes what it sees in the model's terms.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::{Value, json};
use wakehost::{AppState, Code, Error, InstallOptions, Message, Result, SessionOptions};

use super::actions::*;
use super::granted::actions::{OBSERVERS, OFFICIAL, PRIVATE_SESSIONS, RUNS, WAITING_RUNS};
use super::granted::real::Application;
use crate::harness::{AppFolder, Scratch, limits, post, program, soon};

const MANIFEST: &str = "[monitors.watch]\nevery = '1h'\ntools = ['t2']\n[monitors.other]\nevery = '1h'\n\
    [asks]\nagents = true\ntranscripts = true\nconnectors = true";

pub struct Real {
    /// The token of every tab so far, and how far its events have been read.
    tabs: Vec<(String, Option<String>)>,
    /// The id of every delivery that a guest was told of. The model knows only their places.
    told: Vec<String>,
    /// By app: the last line read of its log.
    read: BTreeMap<Name, u64>,
    application: Application,
    host: Scratch,
}

impl Real {
    pub async fn new() -> Self {
        let limits = limits(&format!(
            "slots = {SLOTS}\nwaiting-wakes = {WAITING_WAKES}\nwake-burst = {WAKE_BURST}\n\
             wake-interval = '1day'\npoll-wakes = {POLL_WAKES}\n\
             private-sessions = {PRIVATE_SESSIONS}\nruns = {RUNS}\n\
             waiting-runs = {WAITING_RUNS}\nobservers = {OBSERVERS}"
        ));
        let host = Scratch::with(move |builder| builder.limits(limits.clone()).manual_polls()).await;
        for app in APPS {
            // When a run starts is the host's own choice, so no program may depend on it.
            program(&host.probe(app, MANIFEST).await, "ignored", json!(["agent.turn.started"])).await;
        }
        let official = InstallOptions { official: Some(true), ..Default::default() };
        host.install_with(AppFolder::probe(OFFICIAL, MANIFEST), official).await.unwrap();
        let (tabs, told, read) = Default::default();
        Self { tabs, told, read, application: Application::new(&host), host }
    }

    pub async fn end(self) {
        self.host.shutdown().await;
    }

    /// Does the action, lets the notices run, and describes all that can be seen.
    pub async fn act(&mut self, action: &Action) -> Value {
        let result = soon("the action", self.apply(action)).await;
        let mut result = result.unwrap_or_else(|error| json!({ "error": error.code }));
        let (mut apps, mut reports, mut notices) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        self.settle().await;
        for id in APPS {
            let app = self.host.app(id).unwrap();
            for line in app.log(self.read.get(id).copied().unwrap_or(0)) {
                self.read.insert(id, line.seq);
                let Some(report) = line.text.strip_prefix("report ") else { continue };
                let mut report: Value = serde_json::from_str(report).unwrap();
                self.normalize(&mut report);
                if report["export"] == "notice" {
                    let fields = [
                        "/subject",
                        "/user",
                        "/session",
                        "/data/id",
                        "/data/key",
                        "/data/ending",
                        "/data/outcome",
                    ];
                    let notice = json!(fields.map(|field| report.pointer(field)));
                    notices.entry(id).or_insert_with(Vec::new).push(notice);
                }
                if let Some(results) = report["results"].get(0).filter(|results| **results != json!([])) {
                    reports.entry(id).or_insert_with(Vec::new).push(results.clone());
                }
            }
            let mut store = Vec::new();
            for key in KEYS {
                store.push(
                    app.stored(key).await.unwrap().map(|value| String::from_utf8(value.into()).unwrap()),
                );
            }
            let status = app.status();
            let arms: usize = status.monitors.iter().map(|monitor| monitor.armed).sum();
            apps.push(json!({ "running": status.state == AppState::Running, "store": store, "arms": arms }));
        }
        notices.values_mut().for_each(|notices| notices.sort_by_key(Value::to_string));
        self.normalize(&mut result);
        let privates = soon("the runs", self.application.settle()).await;
        self.settle().await;
        let sessions = self.host.sessions().into_iter().map(|info| {
            let open: BTreeSet<_> = info.open_apps.iter().collect();
            let seen =
                json!({ "open": open, "busy": info.active_turn.is_some(), "waiting": info.waiting_wakes });
            (info.id.to_string(), seen)
        });
        json!({
            "result": result, "reports": reports, "notices": notices,
            "events": self.events(), "apps": apps, "sessions": sessions.collect::<Value>(),
            "tabs": self.tabs.iter().map(|(token, _)| self.host.tab(token).is_ok()).collect::<Value>(),
            "privates": privates,
        })
    }

    /// Waits for the notices, and for those that their handlers cause.
    async fn settle(&self) {
        for app in self.host.apps() {
            let mut calls = None;
            while calls.replace(app.status().calls) != calls {
                _ = soon("the notices", app.settle()).await;
            }
        }
    }

    async fn apply(&mut self, action: &Action) -> Result<Value> {
        let host = (*self.host).clone();
        match *action {
            Action::Register { session, writable } => {
                let options = SessionOptions { user_id: owner(session).into(), ..Default::default() };
                host.session_with(session, SessionOptions { writable: Some(writable), ..options }).await?;
            }
            Action::Delete { session } => host.find_session(session)?.delete().await?,
            Action::Open { session, app } => {
                return Ok(self.place(&host.find_session(session)?.open(&host.app(app)?).await?));
            }
            Action::View { user, app } => _ = self.place(&host.app(app)?.view(user).await?),
            Action::Close { session, app, confirmed } => {
                host.find_session(session)?.close(&host.app(app)?, confirmed).await?;
            }
            Action::Start { app, ref load } => self.loading(app, load, host.app(app)?.start()).await?,
            Action::Upgrade { app, ref load } => {
                let changed =
                    AppFolder::probe(app, MANIFEST).with("view/before", host.app(app)?.status().digest);
                self.loading(app, load, host.install(changed)).await?;
            }
            Action::Stop { app } => host.app(app)?.stop().await?,
            Action::Restart => {
                self.host.restart().await;
                self.application.reconnect(&self.host);
                self.read.clear();
            }
            Action::Route { tab, live, naming, ref program } => {
                let tabs = self.tabs.iter().map(|(token, _)| host.tab(token));
                let mut tabs: Vec<_> = tabs.filter(|tab| tab.is_ok() || !live).collect();
                let index = tab.checked_rem(tabs.len()).ok_or(Error::new(Code::NoSuchTab, "none is open"))?;
                let uri = naming.map_or("/".into(), |session| format!("/?sessionId={session}"));
                let steps = self.steps(program, json!([{ "op": "report" }, { "op": "about" }]));
                return Ok(caller(
                    tabs.swap_remove(index)?.route(post(&uri, steps.to_string())).await?.body(),
                ));
            }
            Action::Tool { session, app, tool, ref program, is_error } => {
                let last =
                    json!([{ "op": "report" }, { "op": "result", "isError": is_error }, { "op": "about" }]);
                let arguments = json!({ "program": self.steps(program, last) });
                let output = host.find_session(session)?.call(&format!("{app}__{tool}"), &arguments).await?;
                return output
                    .code
                    .map_or_else(|| Ok(caller(output.text.as_bytes())), |code| Err(Error::new(code, "")));
            }
            Action::Poll { app, monitor, program: ref steps, ref lines } => {
                let last =
                    json!([{ "op": "lines", "lines": lines.iter().map(Text::written).collect::<Value>() }]);
                program(&host.app(app)?, "poll", self.steps(steps, last)).await;
                host.app(app)?.poll(monitor).await?;
            }
            Action::Granted(ref action) => self.application.apply(action).await?,
            Action::OnNotice { app, program: ref steps } => {
                program(&host.app(app)?, "notice", self.steps(steps, json!([]))).await;
            }
            Action::Send { session, reference } => {
                let references = reference.into_iter().map(String::from).collect();
                host.find_session(session)?
                    .begin_turn(Message { references, ..Default::default() })
                    .await?
                    .detach();
            }
            Action::TakeTurn { session } => {
                if let Some(turn) = host.next_turn_within(Some(session), Duration::ZERO).await? {
                    let turn = turn.detach();
                    return Ok(json!({
                        "app": turn.app, "delivery": turn.delivery, "key": turn.key, "message": turn.message,
                        "prompt": turn.prompt, "answerTools": turn.answer_tools,
                        "firstTools": turn.tools.iter().take(8).map(|tool| tool.name.as_str()).collect::<Value>(),
                    }));
                }
            }
            Action::FinishTurn { session } => {
                if let Some(turn) = host.find_session(session)?.info()?.active_turn {
                    host.finish_turn(&turn).await?;
                }
            }
        }
        Ok(Value::Null)
    }

    /// Has only the `load` of this action run the program: when others run is the host's own choice.
    async fn loading<T>(&self, app: Name, load: &Program, action: impl Future<Output = T>) -> T {
        let app = self.host.app(app).unwrap();
        program(&app, "load", self.steps(load, json!([]))).await;
        let result = action.await;
        program(&app, "load", json!([])).await;
        result
    }

    /// The tab's place among all so far.
    fn place(&mut self, tab: &wakehost::Tab) -> Value {
        if self.tabs.iter().all(|(token, _)| token != tab.token()) {
            self.tabs.push((tab.token().into(), None));
        }
        json!(self.tabs.iter().position(|(token, _)| token == tab.token()))
    }

    /// The app's own events since the last look, by tab.
    fn events(&mut self) -> BTreeMap<usize, Vec<String>> {
        let mut seen = BTreeMap::<_, Vec<_>>::new();
        for (index, (token, position)) in self.tabs.iter_mut().enumerate() {
            let Ok(tab) = self.host.tab(token) else { continue };
            let mut events = tab.events(position.as_deref()).unwrap();
            *position = Some(events.position().into());
            while let Some(Some(event)) = events.next().now_or_never() {
                *position = Some(event.id.clone());
                if event.name == "note" {
                    seen.entry(index).or_default().push(event.data.clone());
                }
            }
        }
        seen
    }

    /// Drops the sentences of errors, sorts arms, and replaces each delivery's id with its place.
    fn normalize(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.normalize(item));
                if items.iter().all(|item| item.get("monitor").is_some()) {
                    items.sort_by_key(|target| target["session"].to_string());
                }
            }
            Value::Object(fields) => {
                fields.remove("detail");
                if fields.get("joined") == Some(&false.into()) {
                    self.told.push(fields["id"].as_str().unwrap().into());
                }
                for (name, field) in fields {
                    match field.as_str().filter(|_| name == "id" || name == "delivery") {
                        Some(id) => {
                            *field = self
                                .told
                                .iter()
                                .position(|told| told == id)
                                .map_or("untold".into(), Value::from)
                        }
                        None if field.is_string() => self.application.normalize(name, field),
                        None => self.normalize(field),
                    }
                }
            }
            _ => self.application.normalize("", value),
        }
    }

    /// The probe's program: the steps as one group, and then the fault, or else the steps of `last`.
    fn steps(&self, program: &Program, last: Value) -> Value {
        let last = program.fault.map_or(last, |fault| json!([{ "op": fault }]));
        let first = group(program.steps.iter().map(|step| self.step(step)).collect());
        [first].iter().chain(last.as_array().unwrap()).cloned().collect()
    }

    fn step(&self, step: &Step) -> Value {
        match *step {
            Step::Wake(ref wake) => json!({
                "op": "wake", "user": wake.user, "session": wake.session, "message": wake.message.written(),
                "tools": wake.tools, "key": wake.key.as_ref().map(Text::written),
            }),
            Step::WakeAndWithdraw(ref wake) => {
                group(json!([self.step(&Step::Wake(wake.clone())), { "op": "withdraw" }]))
            }
            Step::Withdraw(back) => {
                json!({ "op": "withdraw", "id": self.told.iter().nth_back(back).map_or("none", String::as_str) })
            }
            Step::Arm { on, user, session, monitor } => {
                json!({ "op": if on { "arm" } else { "disarm" }, "user": user, "session": session, "monitor": monitor })
            }
            Step::Granted(ref step) => self.application.step(step),
            Step::Armed(monitor) => json!({ "op": "armed", "monitor": monitor }),
            Step::Get(key) => json!({ "op": "get", "key": key }),
            Step::Set(key, value) => json!({ "op": "set", "key": key, "value": value }),
            Step::Delete(key) => json!({ "op": "delete", "key": key }),
            Step::Scan { prefix, after, limit } => {
                json!({ "op": "scan", "prefix": prefix, "after": after, "limit": limit })
            }
            Step::Publish { user, session, data } => {
                json!({ "op": "publish", "user": user, "session": session, "name": "note", "data": data.to_string() })
            }
            Step::Append(file, data) => json!({ "op": "append", "file": file, "data": data }),
            Step::Read(file) => json!({ "op": "read", "file": file }),
            Step::Remove(path) => json!({ "op": "remove", "path": path }),
            Step::Rename(from, to) => json!({ "op": "rename", "from": from, "to": to }),
        }
    }
}

/// One step, whose result is the results of these.
pub fn group(steps: Value) -> Value {
    json!({ "op": "repeat", "times": 1, "steps": steps })
}

/// The caller, from results that end in those of `about`.
fn caller(results: &[u8]) -> Value {
    serde_json::from_slice::<Vec<Value>>(results).unwrap().pop().unwrap()["caller"].take()
}
