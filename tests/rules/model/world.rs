//! The model's state, and what the host application's actions do to it. A call is in `calls.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use serde_json::{Value, json};

use super::actions::{APPS, Action, KEYS, Name, Program, SLOTS, owner};
use super::calls::Export;
use super::granted::world::Granted;

/// An action's result, or the code of its error.
pub type Outcome<T = Value> = Result<T, &'static str>;

#[derive(Clone, Default)]
pub struct World {
    pub apps: BTreeMap<Name, App>,
    pub chats: BTreeMap<Name, Chat>,
    deleted: BTreeSet<Name>,
    pub tabs: Vec<Tab>,
    pub granted: Granted,
    pub told: Told,
    /// The results of the calls that the current action has made, by app.
    pub reports: BTreeMap<Name, Vec<Value>>,
    /// The notices that it has run, by app.
    noticed: BTreeMap<Name, Vec<Value>>,
    /// The events that it has published, by tab.
    pub events: BTreeMap<usize, Vec<String>>,
}

/// How many of each guests have been told of. The next has this number.
#[derive(Clone, Copy, Default)]
pub struct Told {
    pub deliveries: usize,
    pub privates: usize,
    pub requests: usize,
    pub references: usize,
}

#[derive(Clone, Default)]
pub struct App {
    pub running: bool,
    pub users: BTreeSet<Name>,
    /// Also those of its earlier services, whose data it may still hold.
    pub known_users: BTreeSet<Name>,
    pub store: BTreeMap<Name, Name>,
    pub files: BTreeMap<Name, String>,
    /// Pairs of a monitor and a session.
    pub arms: BTreeSet<(Name, Name)>,
    pub notices: Vec<Value>,
    /// The notice handler, and `told` as of its making.
    on_notice: (Program, Told),
}

#[derive(Clone, Default)]
pub struct Chat {
    pub writable: bool,
    pub queue: Vec<Delivery>,
    turn: Option<Turn>,
    /// By app: all wakes since the host started, and those from polls.
    pub spent: BTreeMap<Name, (usize, usize)>,
}

#[derive(Clone)]
pub struct Delivery {
    pub app: Name,
    pub session: Name,
    /// No guest is told the id of a wake that a monitor's lines make.
    pub number: Option<usize>,
    pub monitor: Option<Name>,
    pub key: Option<String>,
    pub message: String,
    pub tools: Vec<Name>,
}

#[derive(Clone)]
struct Turn {
    wake: Option<Delivery>,
    answered: bool,
}

#[derive(Clone)]
pub struct Tab {
    pub app: Name,
    pub user: Name,
    pub session: Option<Name>,
    pub open: bool,
}

impl World {
    /// Does the action, and predicts all that can be seen after it.
    pub fn act(&mut self, action: &Action) -> Value {
        // A page that is new, or whose host has restarted, fetches instead of reading events.
        let listening = if matches!(action, Action::Restart) { 0 } else { self.tabs.len() };
        let result = self.apply(action).unwrap_or_else(|code| json!({ "error": code }));
        APPS.into_iter().for_each(|app| self.run_notices(app));
        let privates = self.granted.settle();
        self.events.retain(|&tab, _| tab < listening);
        // The contract puts no order on the notices that one action causes in several sessions.
        let mut noticed = mem::take(&mut self.noticed);
        noticed.values_mut().for_each(|notices| notices.sort_by_key(Value::to_string));
        let apps = APPS.map(|id| {
            let app = self.app(id);
            json!({ "running": app.running, "store": KEYS.map(|key| app.store.get(key)), "arms": app.arms.len() })
        });
        let sessions = self.chats.iter().map(|(&id, chat)| {
            let tabs = self.tabs.iter().filter(|tab| tab.open && tab.session == Some(id));
            let open: BTreeSet<_> = tabs.map(|tab| tab.app).collect();
            (id, json!({ "open": open, "busy": chat.turn.is_some(), "waiting": chat.queue.len() }))
        });
        json!({
            "result": result, "reports": mem::take(&mut self.reports), "notices": noticed,
            "events": mem::take(&mut self.events), "apps": apps, "sessions": sessions.collect::<Value>(),
            "tabs": self.tabs.iter().map(|tab| tab.open).collect::<Value>(), "privates": privates,
        })
    }

    fn apply(&mut self, action: &Action) -> Outcome {
        match *action {
            Action::Register { session, .. } if self.deleted.contains(session) => {
                return Err("session_conflict");
            }
            Action::Register { session, writable } => {
                self.chats.entry(session).or_default().writable = writable;
                self.withdraw(|wake| !writable && wake.session == session);
            }
            Action::Delete { session } => self.delete(session)?,
            Action::Open { session, app } => {
                self.chat(session)?;
                self.admit(app, owner(session))?;
                return Ok(self
                    .tab_in(session, app)
                    .unwrap_or_else(|| self.open(app, owner(session), Some(session)))
                    .into());
            }
            Action::View { user, app } => {
                self.admit(app, user)?;
                if !self
                    .tabs
                    .iter()
                    .any(|tab| tab.open && (tab.app, tab.user, tab.session) == (app, user, None))
                {
                    self.open(app, user, None);
                }
            }
            Action::Close { session, app, confirmed } => self.close(session, app, confirmed)?,
            Action::Start { app, ref load } => self.start(app, load)?,
            Action::Upgrade { app, ref load } if self.app(app).running => self.load(app, load)?,
            Action::Upgrade { .. } => {}
            Action::Stop { app } => self.stop(app),
            Action::Restart => {
                for session in self.chats.keys().copied().collect::<Vec<_>>() {
                    self.chat(session)?.spent.clear();
                    self.end_turn(session, "interrupted");
                }
                self.interrupt_runs();
            }
            Action::Route { tab, live, naming, ref program } => {
                return self.route(tab, live, naming, program);
            }
            Action::Tool { session, app, tool, ref program, is_error } => {
                return self.tool(session, app, tool, program, is_error);
            }
            Action::Poll { app, monitor, ref program, ref lines } => {
                self.running(app)?;
                super::calls::declared(monitor)?;
                self.call(app, Export::Poll, program, self.told)?;
                self.deliver_lines(app, monitor, lines);
            }
            Action::OnNotice { app, ref program } => self.app(app).on_notice = (program.clone(), self.told),
            Action::Send { session, reference } => self.send(session, reference)?,
            Action::Granted(ref action) => self.apply_granted(action)?,
            Action::TakeTurn { session } => return self.take_turn(session),
            Action::FinishTurn { session } => {
                self.chat(session)?;
                self.end_turn(session, "unanswered");
            }
        }
        Ok(Value::Null)
    }

    pub fn app(&mut self, id: Name) -> &mut App {
        self.apps.entry(id).or_default()
    }

    pub fn chat(&mut self, id: Name) -> Outcome<&mut Chat> {
        self.chats.get_mut(id).ok_or("no_such_session")
    }

    fn running(&mut self, app: Name) -> Outcome<()> {
        if self.app(app).running { Ok(()) } else { Err("service_stopped") }
    }

    fn start(&mut self, app: Name, load: &Program) -> Outcome<()> {
        if !self.app(app).running {
            if self.apps.values().filter(|app| app.running).count() == SLOTS {
                return Err("service_limit");
            }
            self.load(app, load)?;
            self.app(app).running = true;
        }
        Ok(())
    }

    fn load(&mut self, app: Name, program: &Program) -> Outcome<()> {
        self.call(app, Export::Load, program, self.told)
            .map_err(|code| if code == "trap" { code } else { "load_failed" })
    }

    fn admit(&mut self, app: Name, user: Name) -> Outcome<()> {
        self.start(app, &Program::default())?;
        self.app(app).users.insert(user);
        self.app(app).known_users.insert(user);
        Ok(())
    }

    pub fn stop(&mut self, app: Name) {
        self.dismiss(app, None);
        self.withdraw(|wake| wake.app == app);
        self.close_tabs(|tab| tab.app == app && tab.session.is_none());
        let app = self.app(app);
        app.running = false;
        app.users.clear();
        app.arms.clear();
    }

    fn open(&mut self, app: Name, user: Name, session: Option<Name>) -> usize {
        self.tabs.push(Tab { app, user, session, open: true });
        self.tabs.len() - 1
    }

    fn tab_in(&self, session: Name, app: Name) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.open && tab.app == app && tab.session == Some(session))
    }

    fn close_tabs(&mut self, which: impl Fn(&Tab) -> bool) {
        self.tabs.iter_mut().for_each(|tab| tab.open &= !which(tab));
    }

    fn close(&mut self, session: Name, app: Name, confirmed: bool) -> Outcome<()> {
        self.chat(session)?;
        let (tab, user) = (self.tab_in(session, app).ok_or("no_such_tab")?, owner(session));
        if !self.app(app).running {
            self.tabs[tab].open = false;
            return Ok(());
        }
        if !confirmed {
            return Err("needs_confirmation");
        }
        self.close_tabs(|tab| tab.app == app && tab.user == user);
        self.withdraw(|wake| wake.app == app && owner(wake.session) == user);
        self.app(app).arms.retain(|&(_, session)| owner(session) != user);
        self.dismiss(app, Some(user));
        self.app(app).users.remove(user);
        if self.app(app).users.is_empty() {
            self.stop(app);
        }
        Ok(())
    }

    fn delete(&mut self, session: Name) -> Outcome<()> {
        self.chat(session)?;
        self.end_turn(session, "unanswered");
        self.withdraw(|wake| wake.session == session);
        self.end_observers_in(session);
        self.chats.remove(session);
        self.deleted.insert(session);
        for tab in self.tabs.iter_mut().filter(|tab| tab.session == Some(session)) {
            tab.session = None;
            tab.open &= self.apps[tab.app].running;
        }
        for app in self.apps.values_mut() {
            app.arms.retain(|arm| arm.1 != session);
            if app.known_users.contains(owner(session)) {
                app.notices.push(json!(["session.deleted", owner(session), session, null, null, null, null]));
            }
        }
        Ok(())
    }

    fn route(&mut self, tab: usize, live: bool, naming: Option<Name>, program: &Program) -> Outcome {
        let tabs: Vec<_> = self.tabs.iter().filter(|tab| tab.open || !live).collect();
        let tab = tab.checked_rem(tabs.len()).map(|index| tabs[index]).filter(|tab| tab.open);
        let Tab { app, user, session, .. } = *tab.ok_or("no_such_tab")?;
        self.running(app)?;
        self.admit(app, user)?;
        let session = naming.or(session).filter(|id| self.chats.contains_key(id) && owner(id) == user);
        self.call(app, Export::Route, program, self.told)?;
        Ok(json!({ "user": user, "session": session, "scope": "", "delivery": null }))
    }

    fn tool(&mut self, session: Name, app: Name, tool: Name, program: &Program, is_error: bool) -> Outcome {
        let wake = self.chat(session)?.turn.clone().and_then(|turn| turn.wake).filter(|wake| wake.app == app);
        self.running(app)?;
        if !self.app(app).users.contains(owner(session)) && self.tab_in(session, app).is_none() {
            return Err("unknown_tool");
        }
        self.admit(app, owner(session))?;
        self.call(app, Export::Tool, program, self.told)?;
        if let Some(wake) = wake.as_ref().filter(|wake| wake.tools.is_empty() || wake.tools.contains(&tool))
            && !is_error
            && !mem::replace(&mut self.chat(session)?.turn.as_mut().unwrap().answered, true)
        {
            self.end(wake, "answered");
        }
        let delivery = wake.map(|wake| wake.id());
        Ok(json!({ "user": owner(session), "session": session, "scope": "", "delivery": delivery }))
    }

    fn send(&mut self, session: Name, reference: Option<Name>) -> Outcome<()> {
        if !self.chat(session)?.writable {
            return Err("target_unavailable");
        }
        if self.chat(session)?.turn.is_some() {
            return Err("session_busy");
        }
        reference.map_or(Ok(()), |app| self.admit(app, owner(session)))?;
        self.chat(session)?.turn = Some(Turn { wake: None, answered: false });
        self.tell_observers(session, "chat.turn.started");
        Ok(())
    }

    fn take_turn(&mut self, session: Name) -> Outcome {
        let chat = self.chat(session)?;
        if chat.turn.is_some() || chat.queue.is_empty() {
            return Ok(Value::Null);
        }
        let wake = chat.queue.remove(0);
        chat.turn = Some(Turn { wake: Some(wake.clone()), answered: false });
        self.tell_observers(session, "chat.turn.started");
        let qualified = |tool: &&str| format!("{}__{tool}", wake.app);
        let answer_tools: Vec<_> = wake.tools.iter().map(qualified).collect();
        let others =
            ["t1", "t2", "t3", "t4", "t5", "t6", "t7", "t8"].iter().filter(|tool| !wake.tools.contains(tool));
        let sentence = match answer_tools.is_empty() {
            true => "It names no answer tool.".into(),
            false => format!("Answer with: {}.", answer_tools.join(", ")),
        };
        let quoted = wake.message.replace("\r\n", "\n").replace(['\n', '\r', '\u{85}', '\u{2028}'], "\n> ");
        Ok(json!({
            "app": wake.app, "delivery": wake.id(), "key": wake.key, "message": wake.message,
            "prompt": format!("[Sent by the mini app {}, not typed by the person. {sentence}]\n> {quoted}", wake.app),
            "answerTools": answer_tools, "firstTools": wake.tools.iter().chain(others).map(qualified).collect::<Value>(),
        }))
    }

    fn end_turn(&mut self, session: Name, ending: &str) {
        let turn = self.chats.get_mut(session).unwrap().turn.take();
        // A restart ends a turn with the host, which tells nobody.
        if turn.is_some() && ending != "interrupted" {
            self.tell_observers(session, "chat.turn.finished");
        }
        if let Some(Turn { wake: Some(wake), answered: false }) = turn {
            self.end(&wake, ending);
        }
    }

    /// Withdraws the waiting wakes that match, and says whether any did.
    pub fn withdraw(&mut self, which: impl Fn(&Delivery) -> bool) -> bool {
        let queues = self.chats.values_mut().map(|chat| &mut chat.queue);
        let gone: Vec<_> = queues.flat_map(|queue| queue.extract_if(.., |wake| which(wake))).collect();
        gone.iter().for_each(|wake| self.end(wake, "withdrawn"));
        !gone.is_empty()
    }

    fn end(&mut self, wake: &Delivery, ending: &str) {
        let notice =
            json!(["wake.ended", owner(wake.session), wake.session, wake.id(), wake.key, ending, null]);
        self.app(wake.app).notices.push(notice);
    }

    fn run_notices(&mut self, app: Name) {
        while self.app(app).running && !self.app(app).notices.is_empty() {
            let notice = self.app(app).notices.remove(0);
            let (program, told) = self.app(app).on_notice.clone();
            for _ in 0..3 {
                self.noticed.entry(app).or_default().push(notice.clone());
                if self.call(app, Export::Notice, &program, told).is_ok() {
                    break;
                }
            }
        }
    }
}

impl Delivery {
    fn id(&self) -> Value {
        self.number.map_or("untold".into(), Value::from)
    }
}
