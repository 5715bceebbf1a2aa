//! Accepts connections, and closes those that do nothing.
//!
//! One sweep over all connections stands in for a timer on every request: a connection that is not
//! waiting for its answer must write something now and then. That covers idle connections, headers
//! that never end, and peers that do not read.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use axum::body::Body;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, timeout};

use super::site::Site;
use super::socket::{Burst, Socket};

const SWEEP: Duration = Duration::from_secs(5);
/// Sweeps that a new connection may stay quiet for, and one that has made a request.
const FIRST_SWEEPS: u32 = 2;
const LATER_SWEEPS: u32 = 12;
const MAX_CONNECTIONS: usize = 4096;
const MAX_HEAD: usize = 64 * 1024;
/// How long a closing connection may take, to send its reply or to receive what we no longer want.
const GRACE: Duration = Duration::from_secs(2);

/// What a connection's task shares with the loop that watches it.
#[derive(Default)]
struct Peer {
    has_asked: AtomicBool,
    awaits_answer: AtomicBool,
    quiet_sweeps: AtomicU32,
    closing: Notify,
}

struct Watched {
    peer: Arc<Peer>,
    since: Instant,
    task: AbortHandle,
}

#[derive(Default)]
struct Connections {
    tasks: JoinSet<()>,
    watched: HashMap<task::Id, Watched>,
    burst: Arc<Burst>,
}

pub(super) async fn serve(listener: TcpListener, site: Site, closed: impl Future<Output = ()>) {
    let site = Arc::new(site);
    let mut closed = pin!(closed);
    let mut connections = Connections::default();
    let mut sweeps = tokio::time::interval(SWEEP);
    sweeps.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            () = &mut closed => break,
            _ = sweeps.tick() => connections.sweep(),
            Some(ended) = connections.tasks.join_next_with_id() => {
                connections.watched.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
            accepted = listener.accept() => match accepted {
                Ok((stream, _)) => connections.add(stream, &site),
                // Mostly, descriptors have run out.
                Err(error) => {
                    tracing::debug!(%error, "cannot accept a connection");
                    connections.evict();
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            },
        }
    }
    drop(listener);
    connections.watched.values().for_each(|watched| watched.peer.closing.notify_one());
    _ = timeout(GRACE, async { while connections.tasks.join_next().await.is_some() {} }).await;
}

impl Connections {
    fn add(&mut self, stream: TcpStream, site: &Arc<Site>) {
        if self.watched.len() >= MAX_CONNECTIONS {
            self.evict();
        }
        let peer = Arc::<Peer>::default();
        _ = stream.set_nodelay(true);
        let writer = peer.clone();
        let socket =
            Socket::new(stream, self.burst.clone(), Box::new(move |_| writer.quiet_sweeps.store(0, Relaxed)));
        let task = self.tasks.spawn(converse(socket, site.clone(), peer.clone()));
        self.watched.insert(task.id(), Watched { peer, since: Instant::now(), task });
    }

    fn sweep(&mut self) {
        for Watched { peer, task, .. } in self.watched.values() {
            let allowed = if peer.has_asked.load(Relaxed) { LATER_SWEEPS } else { FIRST_SWEEPS };
            if !peer.awaits_answer.load(Relaxed) && peer.quiet_sweeps.fetch_add(1, Relaxed) >= allowed {
                task.abort();
            }
        }
    }

    /// Closes the connection that is least likely to be missed.
    fn evict(&mut self) {
        let idle = self.watched.iter().filter(|(_, watched)| !watched.peer.awaits_answer.load(Relaxed));
        let idlest = idle.max_by_key(|(_, Watched { peer, since, .. })| {
            (!peer.has_asked.load(Relaxed), peer.quiet_sweeps.load(Relaxed), Reverse(*since))
        });
        if let Some(watched) = idlest.map(|(id, _)| *id).and_then(|id| self.watched.remove(&id)) {
            watched.task.abort();
        }
    }
}

async fn converse(socket: Socket, site: Arc<Site>, peer: Arc<Peer>) {
    let (site, peer, output) = (&*site, &*peer, &*socket.output.clone());
    let service = service_fn(|request: http::Request<Incoming>| async move {
        peer.has_asked.store(true, Relaxed);
        peer.awaits_answer.store(true, Relaxed);
        let response = site.respond(&mut request.map(Body::new), output).await;
        peer.awaits_answer.store(false, Relaxed);
        Ok::<_, Infallible>(response)
    });
    let mut connection = http1::Builder::new()
        .header_read_timeout(None)
        .max_header_size(MAX_HEAD)
        .serve_connection(TokioIo::new(socket), service)
        .with_upgrades();
    let is_stopping = tokio::select! {
        biased;
        _ = &mut connection => false,
        () = peer.closing.notified() => true,
    };
    if is_stopping {
        Pin::new(&mut connection).graceful_shutdown();
        _ = connection.await;
        return;
    }
    // Closing a socket with unread input resets it, and a client that is still sending would lose our refusal.
    if let Some(mut input) = connection.into_parts().map(|parts| parts.io.into_inner().input) {
        _ = timeout(GRACE, tokio::io::copy(&mut input, &mut tokio::io::sink())).await;
    }
}
