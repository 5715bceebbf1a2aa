//! One call of the guest in the model: each step's result, and the rollback.

use std::mem;

use serde_json::{Value, json};

use super::actions::{Name, POLL_WAKES, Program, Step, Text, WAITING_WAKES, WAKE_BURST, Wake, owner};
use super::world::{Chat, Delivery, Outcome, Told, World};

#[derive(Clone, Copy, PartialEq)]
pub enum Export {
    Load,
    Route,
    Tool,
    Poll,
    Notice,
}

/// The answer tools of a monitor.
pub fn declared(monitor: Name) -> Outcome<Vec<Name>> {
    match monitor {
        "watch" => Ok(vec!["t2"]),
        "other" => Ok(Vec::new()),
        _ => Err("unknown_monitor"),
    }
}

fn trimmed(text: &Text) -> String {
    text.written().trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')).into()
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

impl World {
    /// Runs a program that was made when guests had been `told` of so many ids.
    pub fn call(&mut self, app: Name, export: Export, program: &Program, told: Told) -> Outcome<()> {
        self.granted.begin_call();
        let before = self.clone();
        let results = program.steps.iter().map(|step| self.step(app, export, step, told));
        let results: Vec<_> =
            results.map(|result| result.unwrap_or_else(|code| json!({ "error": code }))).collect();
        if program.fault.is_some() {
            // Files are outside the transaction, and a guest cannot be made to forget an id.
            let mut after = mem::replace(self, before);
            self.app(app).files = mem::take(&mut after.app(app).files);
            self.told = after.told;
            self.granted.references = after.granted.references;
        }
        if !results.is_empty() {
            self.reports.entry(app).or_default().push(results.into());
        }
        program.fault.map_or(Ok(()), |fault| Err(if fault == "trap" { "trap" } else { "guest_error" }))
    }

    fn step(&mut self, id: Name, export: Export, step: &Step, told: Told) -> Outcome {
        let app = self.app(id);
        match *step {
            Step::Wake(ref wake) => return Ok(self.wake(id, export, wake)),
            Step::WakeAndWithdraw(ref wake) => {
                let outcome = self.wake(id, export, wake);
                let taken = self.take_back(id, outcome["id"].as_u64().map(|number| number as usize));
                return Ok(json!([outcome, taken.err().map(|code| json!({ "error": code }))]));
            }
            Step::Withdraw(back) => self.take_back(id, told.deliveries.checked_sub(back + 1))?,
            Step::Arm { on, user, session, monitor } => {
                declared(monitor)?;
                self.target(id, user, session).ok_or("no_such_session")?;
                let arms = &mut self.app(id).arms;
                _ = if on { arms.insert((monitor, session)) } else { arms.remove(&(monitor, session)) };
            }
            Step::Granted(ref step) => return self.granted_step(id, step, told),
            Step::Armed(monitor) => {
                declared(monitor)?;
                let sessions = app.arms.iter().filter(|arm| arm.0 == monitor).map(|arm| arm.1);
                let target =
                    |session| json!({ "user": owner(session), "session": session, "monitor": monitor });
                return Ok(sessions.map(target).collect());
            }
            Step::Get(key) => return Ok(json!(app.store.get(key))),
            Step::Set(key, value) => _ = app.store.insert(key, value),
            Step::Delete(key) => _ = app.store.remove(key),
            Step::Scan { prefix, after, limit } => {
                let entries =
                    app.store.iter().filter(|(key, _)| key.starts_with(prefix) && Some(**key) > after);
                return Ok(json!(entries.take(limit).collect::<Vec<_>>()));
            }
            Step::Publish { user, session, data } => {
                for (index, tab) in self.tabs.iter().enumerate() {
                    let addressed = user.is_none_or(|user| user == tab.user)
                        && (session.is_none() || session == tab.session);
                    if tab.open && tab.app == id && addressed {
                        self.events.entry(index).or_default().push(data.to_string());
                    }
                }
            }
            Step::Append(file, data) => app.files.entry(file).or_default().push_str(data),
            Step::Read(file) => return Ok(json!(app.files.get(file).ok_or("no-entry")?)),
            Step::Remove(file) => _ = app.files.remove(file).ok_or("no-entry")?,
            Step::Rename(from, to) => {
                let content = app.files.remove(from).ok_or("no-entry")?;
                app.files.insert(to, content);
            }
        }
        Ok(Value::Null)
    }

    /// W7.
    pub fn target(&mut self, app: Name, user: Name, session: Name) -> Option<&mut Chat> {
        let allowed = owner(session) == user && self.app(app).users.contains(user);
        self.chats.get_mut(session).filter(|_| allowed)
    }

    /// W1 to W10.
    fn wake(&mut self, app: Name, export: Export, wake: &Wake) -> Value {
        let (message, key) = (trimmed(&wake.message), wake.key.as_ref().map(Text::written));
        let mut tools = Vec::new();
        wake.tools.iter().for_each(|tool| tools.extend((!tools.contains(tool)).then_some(tool)));
        let is_key = |key: &String| {
            (1..=120).contains(&key.len())
                && key.chars().all(|c| c.is_ascii_alphanumeric() || ".:_-".contains(c))
        };
        let checks = [
            (matches!(export, Export::Route | Export::Poll), "wrong_context"),
            (!message.is_empty(), "empty_message"),
            (units(&message) <= 2000, "message_too_long"),
            (key.as_ref().is_none_or(is_key), "bad_key"),
            (tools.len() <= 6, "too_many_tools"),
            (tools.iter().all(|tool| tool.starts_with('t')), "unknown_tool"),
        ];
        if let Some((_, code)) = checks.iter().find(|(holds, _)| !holds) {
            return json!({ "outcome": "refused", "code": code });
        }
        let number = self.told.deliveries;
        let Some((session, chat)) = wake.session.and_then(|id| Some((id, self.target(app, wake.user, id)?)))
        else {
            return json!({ "outcome": "missed" });
        };
        if let Some(waiting) =
            chat.queue.iter().find(|other| other.app == app && key.is_some() && other.key == key)
        {
            return json!({ "outcome": "delivered", "id": waiting.number, "joined": true });
        }
        let delivery = Delivery { app, session, number: Some(number), monitor: None, key, message, tools };
        if let Err(code) = chat.admit(delivery, export == Export::Poll) {
            return json!({ "outcome": "failed", "code": code });
        }
        self.told.deliveries += 1;
        json!({ "outcome": "delivered", "id": number, "joined": false })
    }

    fn take_back(&mut self, app: Name, number: Option<usize>) -> Outcome<()> {
        let found = self.withdraw(|wake| wake.app == app && number.is_some() && wake.number == number);
        if found { Ok(()) } else { Err("not_waiting") }
    }

    /// M3 and M4.
    pub fn deliver_lines(&mut self, app: Name, monitor: Name, lines: &[Text]) {
        for (_, session) in self.app(app).arms.clone().into_iter().filter(|arm| arm.0 == monitor) {
            let chat = self.chats.get_mut(session).unwrap();
            for mut line in lines.iter().map(trimmed).filter(|line| !line.is_empty()) {
                if units(&line) > 2000 {
                    let mut room = 1999usize;
                    let fits = |c: &char| room.checked_sub(c.len_utf16()).map(|left| room = left).is_some();
                    line = line.chars().take_while(fits).chain(['…']).collect();
                }
                let latest =
                    chat.queue.iter_mut().rfind(|wake| wake.app == app && wake.monitor == Some(monitor));
                if let Some(wake) = latest.filter(|wake| units(&wake.message) + 1 + units(&line) <= 2000) {
                    wake.message += &format!("\n{line}");
                    continue;
                }
                let (tools, monitor) = (declared(monitor).unwrap(), Some(monitor));
                let delivery =
                    Delivery { app, session, number: None, monitor, key: None, message: line, tools };
                if chat.admit(delivery, true).is_err() {
                    break;
                }
            }
        }
    }
}

impl Chat {
    /// W8 and W9.
    fn admit(&mut self, wake: Delivery, from_poll: bool) -> Outcome<()> {
        let (all, polled) = self.spent.entry(wake.app).or_default();
        if !self.writable {
            return Err("target_unavailable");
        }
        if self.queue.iter().filter(|other| other.app == wake.app).count() == WAITING_WAKES {
            return Err("queue_full");
        }
        if *all == WAKE_BURST || (from_poll && *polled == POLL_WAKES) {
            return Err("rate_limited");
        }
        *all += 1;
        *polled += usize::from(from_poll);
        self.queue.push(wake);
        Ok(())
    }
}
