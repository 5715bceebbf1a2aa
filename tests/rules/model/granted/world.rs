//! The model of private sessions, observers and sign-ins (A, R and I).

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use serde_json::{Value, json};

use super::super::actions::{APPS, Name, SESSIONS, WAKE_BURST, owner};
use super::super::world::{Outcome, Told, World};
use super::actions::*;

#[derive(Clone, Default)]
pub struct Granted {
    /// Pairs of an app and a grant.
    grants: BTreeSet<(Name, Name)>,
    /// By their number, which is their order of creation.
    privates: BTreeMap<usize, Private>,
    /// In the order in which they were asked for.
    runs: VecDeque<Run>,
    /// Every approval and question so far.
    requests: Vec<Request>,
    /// Those that waited when the running call began, which it can reply to whatever else it has staged.
    open: Vec<usize>,
    /// By app and user: the runs since the host started.
    spent: BTreeMap<(Name, Name), usize>,
    /// Pairs of an app and a chat.
    observers: BTreeSet<(Name, Name)>,
    sign_ins: BTreeMap<Name, SignIn>,
    /// Pairs of an app and a user who has switched accounts while it ran.
    cut_off: BTreeSet<(Name, Name)>,
    /// Of each reference so far: the app that got it, its user, and the number of their sign-in.
    pub references: Vec<(Name, Name, usize)>,
}

#[derive(Clone)]
struct Private {
    app: Name,
    user: Name,
    model: Option<Name>,
    listening: bool,
}

#[derive(Clone)]
struct Run {
    private: usize,
    app: Name,
    user: Name,
    model: Option<Name>,
    listen: bool,
    active: bool,
    /// Those that it waits for.
    requests: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Request {
    private: usize,
    approval: bool,
    /// What its agent is told once it no longer waits.
    end: Name,
}

#[derive(Clone, Copy)]
struct SignIn {
    account: Name,
    number: usize,
    stands: bool,
}

impl Granted {
    /// Starts the runs that are due, and describes each private session and each request.
    pub fn settle(&mut self) -> Value {
        for index in 0..self.runs.len() {
            let Run { app, private, .. } = self.runs[index];
            let active: Vec<_> = self.runs.iter().filter(|run| run.active && run.app == app).collect();
            let starts = active.len() < RUNS && active.iter().all(|run| run.private != private);
            self.runs[index].active |= starts;
        }
        let describe = |(&number, private): (&usize, &Private)| {
            let runs: Vec<_> = self.runs.iter().filter(|run| run.private == number).collect();
            let active = runs.first().filter(|run| run.active).map(|run| [run.model]);
            json!([number, private.app, private.user, private.model, runs.len(), active])
        };
        let waiting = self.waiting();
        let ends = self.requests.iter().zip(0..).map(|(its, n)| (!waiting.contains(&n)).then_some(its.end));
        json!([self.privates.iter().map(describe).collect::<Value>(), ends.collect::<Value>()])
    }

    pub fn begin_call(&mut self) {
        self.open = self.waiting();
    }

    fn waiting(&self) -> Vec<usize> {
        self.runs.iter().flat_map(|run| run.requests.clone()).collect()
    }

    fn reply(&mut self, app: Name, number: Option<usize>, answer: Answer) -> Outcome<()> {
        self.check(app, "agents")?;
        let number = number.ok_or("no_such_session")?;
        let request = &mut self.requests[number];
        let private = self.privates.get_mut(&request.private).filter(|private| private.app == app);
        let private = private.ok_or("no_such_session")?;
        if !self.open.contains(&number) || request.approval != matches!(answer, Answer::Approval(_)) {
            return Err("no_such_request");
        }
        let (end, model) = match answer {
            Answer::Approval(allow) => (if allow { "allowed" } else { "denied" }, None),
            Answer::Text { model } => ("replied", model),
        };
        private.model = model.or(private.model);
        if let Some(run) = self.runs.iter_mut().find(|run| run.requests.contains(&number)) {
            run.requests.retain(|other| *other != number);
            request.end = end;
        }
        Ok(())
    }

    fn check(&self, app: Name, grant: Name) -> Outcome<()> {
        self.grants.contains(&(app, grant)).then_some(()).ok_or("not_granted")
    }

    fn active(&self, index: usize) -> Outcome<Run> {
        let mut active: Vec<_> = self.runs.iter().filter(|run| run.active).collect();
        active.sort_by_key(|run| run.private);
        Ok(active[index.checked_rem(active.len()).ok_or("no_such_turn")?].clone())
    }
}

impl World {
    pub fn apply_granted(&mut self, action: &Action) -> Outcome<()> {
        match *action {
            Action::Grant { app, except } => {
                self.granted.grants.extend(GRANTS.map(|grant| (app, grant)));
                self.granted.grants.retain(|&(owner, grant)| owner != app || Some(grant) != except);
                self.granted.observers.retain(|&(owner, _)| owner != app || except != Some("transcripts"));
                self.end_runs("cancelled", |run| run.app == app && except == Some("agents"));
            }
            Action::SignIn { user, account } => self.sign_in(user, account),
            Action::SignOut { user } => {
                self.granted.sign_ins.entry(user).and_modify(|sign_in| sign_in.stands = false);
            }
            Action::Say { run } => {
                let run = self.granted.active(run)?;
                if run.listen || self.granted.privates[&run.private].listening {
                    self.tell_of(&run, "agent.text.delta", None);
                }
            }
            Action::Ask { run, approval, .. } => {
                let mut heard: Vec<_> =
                    self.granted.runs.iter_mut().filter(|run| run.active && run.listen).collect();
                heard.sort_by_key(|run| run.private);
                let run = heard.swap_remove(run.checked_rem(heard.len()).ok_or("no_such_turn")?);
                run.requests.push(self.told.requests);
                self.told.requests += 1;
                let run = run.clone();
                self.granted.requests.push(Request { private: run.private, approval, end: "dropped" });
                let kind = if approval { "agent.permission.requested" } else { "agent.question.requested" };
                self.tell_of(&run, kind, None);
            }
            Action::Finish { run, outcome } => {
                let private = self.granted.active(run)?.private;
                self.end_runs(outcome, |run| run.active && run.private == private);
            }
            Action::Report { session } => {
                self.chat(session)?;
                self.tell_observers(session, "chat.message");
            }
        }
        Ok(())
    }

    pub fn granted_step(&mut self, app: Name, step: &Step, told: Told) -> Outcome {
        match *step {
            Step::Create { user, model, ref then } => {
                let created = self.create(app, user, model);
                let mut results = vec![created.map(|number| json!({ "created": number }))];
                results.extend(then.iter().map(|op| self.change(app, created.ok(), op)));
                let shown = |result: Outcome| result.unwrap_or_else(|code| json!({ "error": code }));
                return Ok(results.into_iter().map(shown).collect());
            }
            Step::Change(back, ref op) => return self.change(app, told.privates.checked_sub(back + 1), op),
            Step::Reply(back, answer) => {
                self.granted.reply(app, told.requests.checked_sub(back + 1), answer)?
            }
            Step::Sessions(user) => {
                self.granted.check(app, "agents")?;
                let theirs =
                    self.granted.privates.iter().filter(|(_, its)| (its.app, its.user) == (app, user));
                return Ok(theirs.map(|(number, _)| *number).collect());
            }
            Step::Chats(user) => {
                self.granted.check(app, "transcripts")?;
                self.check_user(app, user)?;
                let theirs = |session: &Name| owner(session) == user && self.chats.contains_key(session);
                return Ok(SESSIONS.into_iter().rev().filter(theirs).collect());
            }
            Step::Read { user, session, limit } => {
                self.readable(app, user, session)?;
                return Ok((3usize.saturating_sub(limit)..3).map(|n| format!("{session} {n}")).collect());
            }
            Step::Observe { user, session } => {
                self.readable(app, user, session)?;
                let others = self.granted.observers.iter().filter(|its| its.0 == app && its.1 != session);
                if others.count() == OBSERVERS {
                    return Err("busy");
                }
                self.granted.observers.insert((app, session));
            }
            Step::Unobserve(session) => _ = self.granted.observers.remove(&(app, session)),
            Step::Tools(user) => {
                let sign_in = self.access(app, user)?;
                self.granted.references.push((app, user, sign_in.number));
                self.told.references += 1;
                return Ok(json!([{ "reference": self.told.references - 1, "name": sign_in.account }]));
            }
            Step::Call(back) => {
                self.granted.check(app, "connectors")?;
                let reference =
                    self.granted.references[told.references.checked_sub(back + 1).ok_or("revoked")?];
                let (user, sign_in) = (reference.1, self.access(app, reference.1)?);
                if reference != (app, user, sign_in.number) {
                    return Err("revoked");
                }
                return Ok(json!([app, user, sign_in.account]).to_string().into());
            }
        }
        Ok(Value::Null)
    }

    /// S5: ends the runs and observers of one of an app's users or, as it stops, of all.
    pub fn dismiss(&mut self, app: Name, user: Option<Name>) {
        let is_theirs = |its_app, its_user| its_app == app && user.is_none_or(|user| user == its_user);
        self.end_runs("cancelled", |run| is_theirs(run.app, run.user));
        self.granted.observers.retain(|&(app, session)| !is_theirs(app, owner(session)));
        self.granted.cut_off.retain(|its| its.0 != app || user.is_some());
    }

    pub fn interrupt_runs(&mut self) {
        self.granted.spent.clear();
        self.end_runs("interrupted", |run| run.active);
    }

    pub fn tell_observers(&mut self, session: Name, kind: Name) {
        for (app, _) in self.granted.observers.clone().into_iter().filter(|its| its.1 == session) {
            let id = (kind == "chat.message").then_some("untold");
            self.app(app).notices.push(json!([kind, owner(session), session, id, null, null, null]));
        }
    }

    pub fn end_observers_in(&mut self, session: Name) {
        self.granted.observers.retain(|its| its.1 != session);
    }

    fn create(&mut self, app: Name, user: Name, model: Option<Name>) -> Outcome<usize> {
        self.granted.check(app, "agents")?;
        self.check_user(app, user)?;
        if self.granted.privates.values().filter(|private| private.app == app).count() == PRIVATE_SESSIONS {
            return Err("busy");
        }
        self.granted.privates.insert(self.told.privates, Private { app, user, model, listening: false });
        self.told.privates += 1;
        Ok(self.told.privates - 1)
    }

    fn change(&mut self, app: Name, number: Option<usize>, op: &Op) -> Outcome {
        self.granted.check(app, "agents")?;
        let number = number.ok_or("no_such_session")?;
        let private = self.granted.privates.get_mut(&number).filter(|private| private.app == app);
        let private = private.ok_or("no_such_session")?;
        match *op {
            Op::Run { model, listen } => {
                let (user, model) = (private.user, model.or(private.model));
                self.queue(Run {
                    private: number,
                    app,
                    user,
                    model,
                    listen,
                    active: false,
                    requests: Vec::new(),
                })?;
                self.granted.privates.entry(number).and_modify(|private| private.model = model);
            }
            Op::Listen(on) => private.listening = on,
            Op::Cancel => self.end_runs("cancelled", |run| run.private == number),
            Op::Remove => {
                self.end_runs("cancelled", |run| run.private == number);
                self.granted.privates.remove(&number);
            }
        }
        Ok(Value::Null)
    }

    fn queue(&mut self, run: Run) -> Outcome<()> {
        self.check_user(run.app, run.user)?;
        let mut after = self.granted.clone();
        after.runs.push_back(run.clone());
        after.settle();
        if after.runs.iter().filter(|other| other.app == run.app && !other.active).count() > WAITING_RUNS {
            return Err("busy");
        }
        let spent = self.granted.spent.entry((run.app, run.user)).or_default();
        if *spent == WAKE_BURST {
            return Err("rate_limited");
        }
        *spent += 1;
        self.granted.runs.push_back(run);
        Ok(())
    }

    fn end_runs(&mut self, outcome: Name, which: impl Fn(&Run) -> bool) {
        let (ended, kept) = self.granted.runs.drain(..).partition(which);
        self.granted.runs = kept;
        ended.iter().for_each(|run| self.tell_of(run, "agent.turn.finished", Some(outcome)));
    }

    fn tell_of(&mut self, run: &Run, kind: Name, outcome: Option<Name>) {
        self.app(run.app).notices.push(json!([kind, run.user, run.private, null, null, null, outcome]));
    }

    fn check_user(&mut self, app: Name, user: Name) -> Outcome<()> {
        self.app(app).users.contains(user).then_some(()).ok_or("no_such_user")
    }

    fn readable(&mut self, app: Name, user: Name, session: Name) -> Outcome<()> {
        self.granted.check(app, "transcripts")?;
        self.target(app, user, session).map(drop).ok_or("no_such_session")
    }

    fn access(&mut self, app: Name, user: Name) -> Outcome<SignIn> {
        self.granted.check(app, "connectors")?;
        self.check_user(app, user)?;
        let sign_in = self.granted.sign_ins.get(user).copied();
        sign_in.filter(|its| its.stands && !self.granted.cut_off.contains(&(app, user))).ok_or("revoked")
    }

    /// I1 and I3.
    fn sign_in(&mut self, user: Name, account: Name) {
        let last = self.granted.sign_ins.get(user).copied();
        let switches = last.is_some_and(|last| last.account != account);
        let number = last.map_or(0, |last| last.number + usize::from(switches || !last.stands));
        self.granted.sign_ins.insert(user, SignIn { account, number, stands: true });
        for app in APPS {
            if switches && self.app(app).running && self.app(app).known_users.contains(user) {
                self.granted.cut_off.insert((app, user));
                if app == OFFICIAL {
                    self.stop(app);
                }
            }
        }
    }
}
