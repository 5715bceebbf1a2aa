//! A connection's socket, whose small answers can leave together with those of other connections.
//!
//! Under load, sending answers in a burst wakes a client with many connections once, and not for each.

use std::io::{self, IoSlice};
use std::mem;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, Waker};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio_util::io::InspectWriter;

/// Up to this size, an answer is copied into one piece, and can wait for others.
const SMALL: usize = 2048;
/// How often a burst that still grows lets the requests run that have come in meanwhile.
const ROUNDS: usize = 4;

pub(super) struct Socket {
    pub input: OwnedReadHalf,
    pub output: Arc<Output>,
}

pub(super) struct Output {
    writer: Mutex<BufWriter<InspectWriter<OwnedWriteHalf, OnWrite>>>,
    joins_burst: AtomicBool,
    burst: Arc<Burst>,
}

type OnWrite = Box<dyn FnMut(&[u8]) + Send>;

/// The answers of a server that are about to leave, each with the task of its connection.
#[derive(Default)]
pub(super) struct Burst {
    waiting: Mutex<Vec<(Arc<Output>, Waker)>>,
    /// The address of the output that asked last.
    latest: AtomicUsize,
}

impl Socket {
    pub fn new(stream: TcpStream, burst: Arc<Burst>, on_write: OnWrite) -> Self {
        let (input, output) = stream.into_split();
        let writer = Mutex::new(BufWriter::with_capacity(SMALL, InspectWriter::new(output, on_write)));
        Self { input, output: Arc::new(Output { writer, joins_burst: AtomicBool::new(false), burst }) }
    }
}

impl Output {
    /// Lets the next answer wait for others. A lone connection's does not: it has nothing to gain, and would wait
    /// behind any guest that computes.
    pub fn join_burst(&self) {
        let address = std::ptr::from_ref(self).addr();
        self.joins_burst.store(self.burst.latest.load(Relaxed) != address, Relaxed);
        self.burst.latest.store(address, Relaxed);
    }
}

impl Burst {
    fn add(self: &Arc<Self>, output: Arc<Output>, connection: Waker) {
        let mut waiting = self.waiting.lock();
        if waiting.is_empty() {
            // Tokio's budget would stop it after 128 writes.
            tokio::spawn(tokio::task::coop::unconstrained(self.clone().send()));
        }
        waiting.push((output, connection));
    }

    async fn send(self: Arc<Self>) {
        for _ in 0..ROUNDS {
            let before = self.waiting.lock().len();
            tokio::task::yield_now().await;
            if self.waiting.lock().len() == before {
                break;
            }
        }
        let waiting = mem::take(&mut *self.waiting.lock());
        for (output, connection) in waiting {
            // What cannot leave now wakes its connection later, and an error is met again there.
            _ = Pin::new(&mut *output.writer.lock()).poll_flush(&mut Context::from_waker(&connection));
        }
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.input).poll_read(cx, into)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.output.writer.lock()).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.output.writer.lock()).poll_write_vectored(cx, pieces)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let output = &self.output;
        let mut writer = output.writer.lock();
        let joins_burst = output.joins_burst.load(Relaxed);
        output.joins_burst.store(false, Relaxed);
        if joins_burst && !writer.buffer().is_empty() {
            output.burst.add(output.clone(), cx.waker().clone());
            return Poll::Ready(Ok(()));
        }
        Pin::new(&mut *writer).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.output.writer.lock()).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn a_last_answer_that_finds_its_socket_full_is_sent_once_there_is_room() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let (stream, burst, mut filled) = (listener.accept().await.unwrap().0, Arc::<Burst>::default(), 0);
        stream.writable().await.unwrap();
        while let Ok(written) = stream.try_write(&[0; 1 << 16]) {
            filled += written;
        }
        let mut socket = Socket::new(stream, burst.clone(), Box::new(|_| ()));
        socket.output.join_burst();
        socket.write_all(b"last").await.unwrap();
        let (flushed, has_flushed) = tokio::sync::oneshot::channel();
        let mut flushed = Some(flushed);
        // As hyper does, it flushes whenever it is woken, and waits for nothing else.
        tokio::spawn(poll_fn(move |cx| {
            _ = Pin::new(&mut socket).poll_flush(cx);
            flushed.take().map(|flushed| flushed.send(()));
            Poll::<()>::Pending
        }));
        has_flushed.await.unwrap();
        while !burst.waiting.lock().is_empty() {
            tokio::task::yield_now().await;
        }

        let mut received = vec![0; filled + 4];
        let read = tokio::time::timeout(std::time::Duration::from_secs(60), client.read_exact(&mut received));
        read.await.expect("the answer never came").unwrap();
        assert_eq!(&received[filled..], b"last");
    }
}
