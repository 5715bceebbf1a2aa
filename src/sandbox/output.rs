//! A guest's stdout and stderr, which go to its app's log, line by line.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::call::{Home, Level};

/// The most that one write takes, and that is kept of a line.
const CHUNK: usize = 64 * 1024;

#[derive(Clone)]
pub(super) struct Output(Arc<Lines>);

struct Lines {
    home: Arc<Home>,
    level: Level,
    /// The line so far.
    unfinished: Mutex<Vec<u8>>,
    /// Spares the lock to the many calls that print nothing.
    is_used: AtomicBool,
}

impl Output {
    pub fn new(home: Arc<Home>, level: Level) -> Self {
        Self(Arc::new(Lines { home, level, unfinished: Mutex::default(), is_used: AtomicBool::new(false) }))
    }

    /// Logs the line that a call has left unfinished.
    pub fn finish_line(&self) {
        if self.0.is_used.load(Relaxed)
            && let mut line = self.0.unfinished.lock()
            && !line.is_empty()
        {
            self.log(&mut line);
        }
    }

    fn take(&self, bytes: &[u8]) {
        self.0.is_used.store(true, Relaxed);
        let mut line = self.0.unfinished.lock();
        for part in bytes.split_inclusive(|byte| *byte == b'\n') {
            // The rest of a longer line is dropped, not split off: a split could fall within a secret.
            let room = CHUNK - line.len();
            line.extend(&part[..part.len().min(room)]);
            if part.ends_with(b"\n") {
                self.log(&mut line);
            }
        }
    }

    fn log(&self, line: &mut Vec<u8>) {
        self.0.home.log.write(self.0.level, String::from_utf8_lossy(line).trim_end());
        line.clear();
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > CHUNK {
            return Err(StreamError::trap("a write was longer than check-write allowed"));
        }
        self.take(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }
}

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Output {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.take(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
