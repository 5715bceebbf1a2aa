//! The requests that wait for a reply, and those who serve them.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{Duty, DutyKind, Reply, Request};
use crate::contract::error::{Code, Error, Result, quoted};
use crate::contract::ids::{self, Id};
use crate::contract::limits::Limits;

/// The confirmations that one app may have waiting for one user.
const CONFIRMATIONS: usize = 32;

type Check = Box<dyn FnOnce() -> Result<()> + Send>;

pub(crate) struct Desk {
    limits: Limits,
    opened: Instant,
    inner: Mutex<Inner>,
    requests_changed: Notify,
    servers_changed: Notify,
}

#[derive(Default)]
struct Inner {
    /// Requests and servers are numbered from one count, which tells which came first.
    count: u64,
    pending: BTreeMap<u64, Entry>,
    servers: BTreeMap<u64, Vec<DutyKind>>,
    /// When each kind last lost a server.
    left: HashMap<DutyKind, Instant>,
}

struct Entry {
    request: Arc<Request>,
    check: Option<Check>,
    reply: oneshot::Sender<Result<Reply>>,
}

/// A request to be made.
pub(crate) struct Ask {
    request: Request,
    check: Option<Check>,
}

impl Ask {
    pub fn new(app: &Id, user: &Id, duty: Duty) -> Self {
        Self {
            request: Request { id: ids::random(), app: app.clone(), user_id: user.clone(), duty },
            check: None,
        }
    }

    pub fn with_id(mut self, id: &Id) -> Self {
        self.request.id = id.clone();
        self
    }

    /// A `Confirmed` counts only if this holds at that moment. Otherwise both sides get its error.
    pub fn confirmable_while(self, check: impl FnOnce() -> Result<()> + Send + 'static) -> Self {
        Self { check: Some(Box::new(check)), ..self }
    }
}

/// A request that has been made. Dropping it withdraws it.
pub(crate) struct Asking {
    desk: Arc<Desk>,
    number: u64,
    kind: DutyKind,
    reply: oneshot::Receiver<Result<Reply>>,
}

impl Desk {
    pub fn new(limits: &Limits) -> Arc<Self> {
        let (requests_changed, servers_changed) = (Notify::new(), Notify::new());
        Arc::new(Self {
            limits: limits.clone(),
            opened: Instant::now(),
            inner: Mutex::default(),
            requests_changed,
            servers_changed,
        })
    }

    /// Fails unless someone serves this kind, or has left too recently to be given up on.
    pub fn check_served(&self, kind: DutyKind) -> Result<()> {
        match self.grace(kind, u64::MAX) {
            Some(Duration::ZERO) => Err(unserved(kind)),
            _ => Ok(()),
        }
    }

    /// Whether the host has opened too recently for its host application to be given up on.
    pub fn is_new(&self) -> bool {
        self.opened.elapsed() < self.limits.reconnect_time
    }

    /// Whether a request for this waits, and has a server.
    pub fn is_serving(&self, duty: &Duty) -> bool {
        let is_it = |(number, entry): (&u64, &Entry)| (entry.request.duty == *duty).then_some(*number);
        let latest = self.inner.lock().pending.iter().rev().find_map(is_it);
        latest.is_some_and(|number| self.grace(duty.kind(), number).is_none())
    }

    /// Resolves once someone serves this kind.
    pub async fn served(&self, kind: DutyKind) {
        loop {
            let changed = self.servers_changed.notified();
            if self.grace(kind, u64::MAX).is_none() {
                return;
            }
            changed.await;
        }
    }

    /// Makes a request, and waits for its reply.
    pub async fn ask(self: &Arc<Self>, ask: Ask) -> Result<Reply> {
        self.post(ask)?.reply(std::future::pending()).await
    }

    pub fn post(self: &Arc<Self>, Ask { request, check }: Ask) -> Result<Asking> {
        let (kind, (sender, reply)) = (request.duty.kind(), oneshot::channel());
        self.check_served(kind)?;
        let mut inner = self.inner.lock();
        if check.is_some() {
            let others = inner.pending.values().filter(|entry| {
                entry.check.is_some()
                    && entry.request.app == request.app
                    && entry.request.user_id == request.user_id
            });
            let is_repeat =
                |entry: &Entry| kind == DutyKind::ConfirmMode && entry.request.duty == request.duty;
            if others.clone().count() >= CONFIRMATIONS || others.into_iter().any(is_repeat) {
                return Err(Error::new(
                    Code::Busy,
                    "the person has yet to answer what this app has asked before",
                ));
            }
        }
        inner.count += 1;
        let number = inner.count;
        inner.pending.insert(number, Entry { request: Arc::new(request), check, reply: sender });
        self.requests_changed.notify_waiters();
        Ok(Asking { desk: self.clone(), number, kind, reply })
    }

    pub fn reply(&self, id: &str, reply: Reply) -> Result<()> {
        let entry = {
            let mut inner = self.inner.lock();
            let Some((&number, entry)) = inner.pending.iter().find(|(_, entry)| *entry.request.id == *id)
            else {
                let detail =
                    format!("no request {} is waiting: it has been answered, or has ended", quoted(id));
                return Err(Error::new(Code::NoSuchRequest, detail));
            };
            let kind = entry.request.duty.kind();
            if !reply.answers(kind) {
                return Err(Error::new(
                    Code::BadRequest,
                    format!("this type of reply does not answer `{kind}`"),
                ));
            }
            inner.pending.remove(&number).expect("it has just been found")
        };
        self.requests_changed.notify_waiters();
        let checked = entry.check.filter(|_| reply == Reply::Confirmed).map_or(Ok(()), |check| check());
        let reply = match reply {
            Reply::Failed { detail } => Err(Error::new(Code::HostFailed, detail)),
            reply => checked.clone().map(|()| reply),
        };
        // Whoever asked may have gone this instant. The person has answered all the same.
        entry.reply.send(reply).ok();
        checked
    }

    pub fn serve(self: &Arc<Self>, kinds: &[DutyKind], closing: CancellationToken) -> Requests {
        let mut inner = self.inner.lock();
        inner.count += 1;
        let number = inner.count;
        inner.servers.insert(number, kinds.to_vec());
        self.servers_changed.notify_waiters();
        Requests {
            desk: self.clone(),
            number,
            kinds: kinds.to_vec(),
            told: BTreeMap::new(),
            latest: 0,
            closing,
        }
    }

    /// How much longer the request of this number waits for a server. None means that it has one.
    fn grace(&self, kind: DutyKind, request: u64) -> Option<Duration> {
        let inner = self.inner.lock();
        if inner
            .servers
            .iter()
            .any(|(server, kinds)| kinds.contains(&kind) && reaches(kind, request, *server))
        {
            return None;
        }
        let left = inner.left.get(&kind).filter(|_| kind != DutyKind::ShowPanel);
        Some(left.map_or(Duration::ZERO, |left| self.limits.reconnect_time.saturating_sub(left.elapsed())))
    }

    fn withdraw(&self, number: u64) -> bool {
        let withdrawn = self.inner.lock().pending.remove(&number);
        withdrawn.inspect(|_| self.requests_changed.notify_waiters()).is_some()
    }
}

/// A panel belongs to the windows that were there when it opened (A3).
fn reaches(kind: DutyKind, request: u64, server: u64) -> bool {
    kind != DutyKind::ShowPanel || server < request
}

fn unserved(kind: DutyKind) -> Error {
    Error::new(Code::Unavailable, format!("the host application does not serve `{kind}`"))
}

impl Asking {
    /// Waits for the reply, unless `abort` resolves, its time runs out, or nobody is left to give it.
    pub async fn reply(mut self, abort: impl Future<Output = Error>) -> Result<Reply> {
        let (desk, kind, number) = (self.desk.clone(), self.kind, self.number);
        let (name, limit) = match kind {
            DutyKind::ConfirmAppend | DutyKind::ConfirmMode => ("confirm-time", desk.limits.confirm_time),
            DutyKind::RunAgent => ("turn-time", desk.limits.turn_time),
            DutyKind::ShowPanel => ("", Duration::MAX),
            _ => ("duty-time", desk.limits.duty_time),
        };
        let deserted = async {
            loop {
                let changed = desk.servers_changed.notified();
                match desk.grace(kind, number) {
                    Some(Duration::ZERO) => return unserved(kind),
                    Some(left) => drop(tokio::time::timeout(left, changed).await),
                    None => changed.await,
                }
            }
        };
        let error = tokio::select! {
            biased;
            reply = &mut self.reply => return reply.unwrap_or_else(|_| Err(Error::shut_down())),
            error = abort => error,
            error = deserted => error,
            () = tokio::time::sleep(limit) => {
                let limit = humantime::format_duration(limit);
                Error::new(Code::Timeout, format!("nobody answered `{kind}` within the limit `{name}`, which is {limit}"))
            }
        };
        // A reply that has been accepted this instant stands, so that both sides agree on what happened.
        if desk.withdraw(number) { Err(error) } else { (&mut self.reply).await.unwrap_or(Err(error)) }
    }
}

impl Drop for Asking {
    fn drop(&mut self) {
        self.desk.withdraw(self.number);
    }
}

/// What a host application that serves duties is told.
#[derive(Debug, Clone, PartialEq)]
pub enum Asked {
    /// Do this, and reply with [`Host::reply`](crate::Host::reply).
    Request(Arc<Request>),
    /// The request with this id has been answered or withdrawn: close its dialog or panel, or stop its run.
    Ended(Id),
}

/// The requests of some kinds, those that wait already first. The kinds are served while this lives.
pub struct Requests {
    desk: Arc<Desk>,
    number: u64,
    kinds: Vec<DutyKind>,
    /// The requests that it has given out, and not yet reported as ended.
    told: BTreeMap<u64, Id>,
    latest: u64,
    closing: CancellationToken,
}

impl Requests {
    /// The next request, or the end of one; none once the host has shut down. Cancelling it loses nothing.
    pub async fn next(&mut self) -> Option<Asked> {
        let desk = self.desk.clone();
        loop {
            let changed = pin!(desk.requests_changed.notified());
            if let Some(news) = self.news() {
                return Some(news);
            }
            self.closing.run_until_cancelled(changed).await?;
        }
    }

    fn news(&mut self) -> Option<Asked> {
        let pending = &self.desk.inner.lock().pending;
        if let Some(ended) = self.told.keys().find(|number| !pending.contains_key(number)).copied() {
            return self.told.remove(&ended).map(Asked::Ended);
        }
        let (&number, entry) = pending.range(self.latest + 1..).find(|(number, entry)| {
            let kind = entry.request.duty.kind();
            self.kinds.contains(&kind) && reaches(kind, **number, self.number)
        })?;
        self.latest = number;
        self.told.insert(number, entry.request.id.clone());
        Some(Asked::Request(entry.request.clone()))
    }
}

impl Drop for Requests {
    fn drop(&mut self) {
        let mut inner = self.desk.inner.lock();
        inner.servers.remove(&self.number);
        inner.left.extend(self.kinds.iter().map(|kind| (*kind, Instant::now())));
        self.desk.servers_changed.notify_waiters();
    }
}
