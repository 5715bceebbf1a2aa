//! What the guest does with `agents`, `transcripts` and `connectors`, and the host application around them.

use arbitrary::{Result, Unstructured};

use super::super::actions::{Name, owner, pick, rarely, session, several, user};

pub const PRIVATE_SESSIONS: usize = 4;
pub const RUNS: usize = 2;
pub const WAITING_RUNS: usize = 1;
pub const OBSERVERS: usize = 1;
pub const OFFICIAL: Name = "two";
pub const GRANTS: [Name; 3] = ["agents", "transcripts", "connectors"];

#[derive(Debug, Clone)]
pub enum Action {
    /// Grants everything but this.
    Grant {
        app: Name,
        except: Option<Name>,
    },
    SignIn {
        user: Name,
        account: Name,
    },
    SignOut {
        user: Name,
    },
    /// Has one of the active runs say something.
    Say {
        run: usize,
    },
    /// Has one of the active runs that were started with `listen` ask for an approval, or else for an answer.
    Ask {
        run: usize,
        approval: bool,
        /// Has the script start such a run before, and reply after. Chance alone seldom lines up the three.
        staged: Option<Answer>,
    },
    /// Ends one of the active runs, as `completed` or `failed`.
    Finish {
        run: usize,
        outcome: Name,
    },
    /// Reports a message of a chat.
    Report {
        session: Name,
    },
}

/// A `usize` counts back from the latest private session, request or reference that any app was told of before
/// the program was made.
#[derive(Debug, Clone)]
pub enum Step {
    /// Creates a private session, and does these to it.
    Create {
        user: Name,
        model: Option<Name>,
        then: Vec<Op>,
    },
    Change(usize, Op),
    Reply(usize, Answer),
    Sessions(Name),
    Chats(Name),
    Read {
        user: Name,
        session: Name,
        limit: usize,
    },
    Observe {
        user: Name,
        session: Name,
    },
    Unobserve(Name),
    Tools(Name),
    Call(usize),
}

/// Something done to a private session.
#[derive(Debug, Clone)]
pub enum Op {
    Run { model: Option<Name>, listen: bool },
    Listen(bool),
    Cancel,
    Remove,
}

#[derive(Debug, Clone, Copy)]
pub enum Answer {
    Approval(bool),
    Text { model: Option<Name> },
}

fn model(u: &mut Unstructured) -> Result<Option<Name>> {
    pick(u, &[None, None, Some("small"), Some("large")])
}

fn answer(u: &mut Unstructured) -> Result<Answer> {
    Ok(if rarely(u, 3)? { Answer::Text { model: model(u)? } } else { Answer::Approval(u.arbitrary()?) })
}

fn op(u: &mut Unstructured) -> Result<Op> {
    Ok(match u.int_in_range(0..=10u8)? {
        0..=6 => Op::Run { model: model(u)?, listen: rarely(u, 2)? },
        7 => Op::Listen(!rarely(u, 3)?),
        8 => Op::Cancel,
        _ => Op::Remove,
    })
}

pub fn step(u: &mut Unstructured) -> Result<Step> {
    let (session, back) = (session(u)?, pick(u, &[0, 0, 1, 2, 3])?);
    let user = user(u, session)?;
    Ok(match u.int_in_range(0..=23u8)? {
        0..=3 => Step::Create { user, model: model(u)?, then: several(u, 3, op)? },
        4..=8 => Step::Change(back, op(u)?),
        9 => Step::Sessions(user),
        10 => Step::Chats(user),
        11 => Step::Read { user, session, limit: pick(u, &[2, 0, 9])? },
        12 | 13 => Step::Observe { user, session },
        14 => Step::Unobserve(session),
        15 | 16 => Step::Tools(user),
        17..=19 => Step::Call(back),
        _ => Step::Reply(back / 2, answer(u)?),
    })
}

pub fn action(u: &mut Unstructured, app: Name, session: Name) -> Result<Action> {
    let (user, run) = (owner(session), u.int_in_range(0..=3)?);
    Ok(match u.int_in_range(0..=18u8)? {
        0..=3 => Action::Finish { run, outcome: pick(u, &["completed", "completed", "failed"])? },
        4 | 5 => Action::Say { run },
        6 | 7 => Action::Report { session },
        8 | 9 => Action::Grant { app, except: rarely(u, 2)?.then_some(pick(u, &GRANTS)?) },
        10..=12 => Action::SignIn { user, account: pick(u, &["home", "home", "work"])? },
        13 => Action::SignOut { user },
        _ => {
            let answer = answer(u)?;
            let approval = matches!(answer, Answer::Approval(_));
            Action::Ask { run, approval, staged: rarely(u, 2)?.then_some(answer) }
        }
    })
}
