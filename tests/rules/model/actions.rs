//! What the host application and the guest do. Each choice is from a few values, on and beside the limits.

use std::collections::BTreeMap;

use arbitrary::{Arbitrary, Result, Unstructured};

use super::granted::actions as granted;

pub const APPS: [&str; 3] = ["one", "two", "three"];
pub const SESSIONS: [&str; 5] = ["a1", "b1", "a2", "b2", "a3"];
pub const KEYS: [&str; 4] = ["k", "k/1", "k/2", "l"];
pub const SLOTS: usize = 2;
pub const WAITING_WAKES: usize = 3;
pub const WAKE_BURST: usize = 4;
pub const POLL_WAKES: usize = 2;

pub type Name = &'static str;

/// A session's user is its first letter.
pub fn owner(session: Name) -> Name {
    &session[..1]
}

#[derive(Debug, Clone)]
pub enum Action {
    Register {
        session: Name,
        writable: bool,
    },
    Delete {
        session: Name,
    },
    Open {
        session: Name,
        app: Name,
    },
    View {
        user: Name,
        app: Name,
    },
    Close {
        session: Name,
        app: Name,
        confirmed: bool,
    },
    Start {
        app: Name,
        load: Program,
    },
    Upgrade {
        app: Name,
        load: Program,
    },
    Stop {
        app: Name,
    },
    Restart,
    /// Through one of the tabs opened so far, closed ones included. With `live`, only of those still open.
    Route {
        tab: usize,
        live: bool,
        naming: Option<Name>,
        program: Program,
    },
    Tool {
        session: Name,
        app: Name,
        tool: Name,
        program: Program,
        is_error: bool,
    },
    Poll {
        app: Name,
        monitor: Name,
        program: Program,
        lines: Vec<Text>,
    },
    OnNotice {
        app: Name,
        program: Program,
    },
    Send {
        session: Name,
        reference: Option<Name>,
    },
    TakeTurn {
        session: Name,
    },
    FinishTurn {
        session: Name,
    },
    Granted(granted::Action),
}

#[derive(Debug, Clone, Default)]
pub struct Program {
    pub steps: Vec<Step>,
    /// How it ends, if not with `ok`: `fail` or `trap`.
    pub fault: Option<Name>,
}

#[derive(Debug, Clone)]
pub enum Step {
    Wake(Wake),
    /// A wake, and a `withdraw` of what it delivered.
    WakeAndWithdraw(Wake),
    /// Counts back from the latest delivery that any app was told of before the program was made.
    Withdraw(usize),
    Arm {
        on: bool,
        user: Name,
        session: Name,
        monitor: Name,
    },
    Armed(Name),
    Get(Name),
    Set(Name, Name),
    Delete(Name),
    Scan {
        prefix: Name,
        after: Option<Name>,
        limit: usize,
    },
    Publish {
        user: Option<Name>,
        session: Option<Name>,
        data: u8,
    },
    Append(Name, Name),
    Read(Name),
    Remove(Name),
    Rename(Name, Name),
    Granted(granted::Step),
}

#[derive(Debug, Clone)]
pub struct Wake {
    pub user: Name,
    pub session: Option<Name>,
    pub message: Text,
    pub tools: Vec<Name>,
    pub key: Option<Text>,
}

/// `edge`, then `unit` so many times, then `edge`.
#[derive(Debug, Clone)]
pub struct Text {
    edge: Name,
    unit: Name,
    times: usize,
}

impl Text {
    pub fn written(&self) -> String {
        format!("{0}{1}{0}", self.edge, self.unit.repeat(self.times))
    }
}

impl Action {
    /// The opening and then these, with a notice handler taken away wherever it would race an action.
    pub fn script(actions: &[Self]) -> Vec<Self> {
        let (mut script, mut handlers) = (Self::opening(), BTreeMap::<Name, &Program>::new());
        for action in actions {
            let races = |id: &Name, handler: &mut &Program| match action {
                // With the host application's reconnecting.
                Self::Restart => handler.steps.iter().any(|step| matches!(step, Step::Granted(_))),
                // Its fault makes a new instance, which may still find the start's program in `load`.
                Self::Start { app, .. } => app == id && handler.fault.is_some(),
                _ => false,
            };
            let racing = handlers.extract_if(.., races);
            script.extend(racing.map(|(app, _)| Self::OnNotice { app, program: Program::default() }));
            script.extend(action.staged());
            if let Self::OnNotice { app, program } = action {
                handlers.insert(*app, program);
            }
        }
        script
    }

    /// The action, with the calls that it wants around it.
    fn staged(&self) -> Vec<Self> {
        let Self::Granted(granted::Action::Ask { staged: Some(answer), .. }) = *self else {
            return vec![self.clone()];
        };
        let call = |step| {
            let program = Program { steps: vec![Step::Granted(step)], fault: None };
            Self::Tool { session: "a1", app: "one", tool: "t8", program, is_error: false }
        };
        let then = vec![granted::Op::Run { model: None, listen: true }];
        let start = granted::Step::Create { user: "a", model: None, then };
        vec![call(start), self.clone(), call(granted::Step::Reply(0, answer))]
    }

    /// What every run begins with, so that few actions are spent on getting anywhere.
    fn opening() -> Vec<Self> {
        let sessions = SESSIONS[..3].iter().map(|&session| Self::Register { session, writable: true });
        let tabs = ["a1", "b1"].map(|session| Self::Open { session, app: "one" });
        let grants = ["one", "two"].map(|app| granted::Action::Grant { app, except: None });
        let granted = grants.into_iter().chain([granted::Action::SignIn { user: "a", account: "home" }]);
        sessions.chain(tabs).chain(granted.map(Self::Granted)).collect()
    }
}

pub fn pick<T: Copy>(u: &mut Unstructured, choices: &[T]) -> Result<T> {
    u.choose(choices).copied()
}

/// One time in `n`. Input that has run out gives `false`, and so the plain case.
pub fn rarely(u: &mut Unstructured, n: u8) -> Result<bool> {
    Ok(u.int_in_range(1..=n)? == n)
}

pub fn several<T>(u: &mut Unstructured, most: u8, one: fn(&mut Unstructured) -> Result<T>) -> Result<Vec<T>> {
    (0..u.int_in_range(0..=most)?).map(|_| one(u)).collect()
}

pub fn session(u: &mut Unstructured) -> Result<Name> {
    if rarely(u, 3)? { pick(u, &SESSIONS) } else { pick(u, &["a1", "a1", "b1"]) }
}

pub fn user(u: &mut Unstructured, session: Name) -> Result<Name> {
    if rarely(u, 8)? { pick(u, &["a", "b", "nobody"]) } else { Ok(owner(session)) }
}

fn monitor(u: &mut Unstructured) -> Result<Name> {
    pick(u, &["watch", "watch", "watch", "watch", "other", "undeclared"])
}

fn text(u: &mut Unstructured) -> Result<Text> {
    let edge = pick(u, &["", "", " ", "\r\n", "\u{feff}", "\u{85}"])?;
    let unit = pick(u, &["a", "b", "棋", "😀", "c\n", "\r\nd\u{2028}"])?;
    let times = if rarely(u, 3)? { pick(u, &[0, 999, 1000, 1001, 1999, 2000, 2001])? } else { 1 };
    Ok(Text { edge, unit, times })
}

fn wake(u: &mut Unstructured) -> Result<Wake> {
    let session = session(u)?;
    let count = if rarely(u, 4)? { pick(u, &[5, 6, 7, 8])? } else { pick(u, &[1, 0, 2])? };
    let mut tools = ["t1", "t2", "t3", "t4", "t5", "t6", "t7", "t8"][..count].to_vec();
    if rarely(u, 5)? {
        tools.push(pick(u, &["t1", "t1", "t8", "T1", "one__t1"])?);
    }
    let (unit, times) = match rarely(u, 8)? {
        true => pick(u, &[("", 0), ("k", 120), ("k", 121), ("a b", 1), ("é", 1), ("Z9.:_-", 1)])?,
        false => pick(u, &[("k", 1), ("k", 2)])?,
    };
    Ok(Wake {
        user: user(u, session)?,
        session: (!rarely(u, 20)?).then_some(session),
        message: text(u)?,
        tools,
        key: rarely(u, 2)?.then_some(Text { edge: "", unit, times }),
    })
}

fn step(u: &mut Unstructured) -> Result<Step> {
    let (key, file, session) = (pick(u, &KEYS)?, pick(u, &["f", "g"])?, session(u)?);
    Ok(match u.int_in_range(0..=45u8)? {
        0..=10 => Step::Wake(wake(u)?),
        11 => Step::WakeAndWithdraw(wake(u)?),
        12 => Step::Withdraw(u.int_in_range(0..=3)?),
        13..=16 => Step::Arm { on: !rarely(u, 4)?, user: user(u, session)?, session, monitor: monitor(u)? },
        17 => Step::Armed(monitor(u)?),
        18 => Step::Get(key),
        19..=21 => Step::Set(key, pick(u, &["x", "y", ""])?),
        22 => Step::Delete(key),
        23 => Step::Scan {
            prefix: pick(u, &["", "k", "k/"])?,
            after: rarely(u, 2)?.then_some(key),
            limit: pick(u, &[9, 1, 2])?,
        },
        24 | 25 => {
            let (user, session) =
                pick(u, &[(None, None), (Some(owner(session)), None), (None, Some(session))])?;
            Step::Publish { user, session, data: u.arbitrary()? }
        }
        26 => Step::Append(file, key),
        27 => Step::Read(file),
        28 => Step::Remove(file),
        29 => Step::Rename(file, pick(u, &["f", "g"])?),
        _ => Step::Granted(granted::step(u)?),
    })
}

fn program(u: &mut Unstructured) -> Result<Program> {
    faulting(u, 5)
}

/// A program that fails one time in `n`.
fn faulting(u: &mut Unstructured, n: u8) -> Result<Program> {
    let fault = if rarely(u, n)? { Some(pick(u, &["fail", "trap"])?) } else { None };
    Ok(Program { fault, steps: several(u, 5, step)? })
}

impl<'a> Arbitrary<'a> for Action {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        let kind = u.int_in_range(0..=95u8)?;
        let (session, app) = (session(u)?, if rarely(u, 4)? { pick(u, &APPS)? } else { "one" });
        Ok(match kind {
            0..=21 => Self::Route {
                tab: u.arbitrary::<u8>()?.into(),
                live: !rarely(u, 10)?,
                naming: rarely(u, 5)?.then_some(session),
                program: program(u)?,
            },
            22..=29 => {
                let (tool, is_error) = (pick(u, &["t1", "t1", "t2", "t8"])?, rarely(u, 6)?);
                Self::Tool { session, app, tool, is_error, program: program(u)? }
            }
            30..=36 => {
                Self::Poll { app, monitor: monitor(u)?, lines: several(u, 4, text)?, program: program(u)? }
            }
            37..=44 => Self::TakeTurn { session },
            45..=52 => Self::FinishTurn { session },
            53..=58 => Self::Open { session, app },
            59 | 60 => Self::Open { session, app: pick(u, &APPS)? },
            61..=64 => Self::Register { session, writable: !rarely(u, 3)? },
            65 | 66 => Self::Close { session, app, confirmed: !rarely(u, 3)? },
            67 | 68 => Self::Send { session, reference: rarely(u, 2)?.then_some(app) },
            69 | 70 => Self::OnNotice { app, program: program(u)? },
            71 | 72 => Self::Start { app: pick(u, &APPS)?, load: faulting(u, 2)? },
            73 => Self::Upgrade { app, load: faulting(u, 2)? },
            74 | 75 => Self::Stop { app: pick(u, &APPS)? },
            76 => Self::View { user: owner(session), app },
            77 => Self::Delete { session: pick(u, &SESSIONS)? },
            78 | 79 => Self::Restart,
            _ => Self::Granted(granted::action(u, app, session)?),
        })
    }
}
