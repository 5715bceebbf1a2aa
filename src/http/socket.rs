//! A connection's socket, which reports each write, and sends a small response in one piece.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

/// Up to this size, copying a head and a body together costs less than the system's vectored write.
const GATHERED: usize = 1024;

pub(super) struct Socket<F> {
    pub stream: TcpStream,
    pub on_write: F,
}

impl<F: Unpin> AsyncRead for Socket<F> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, into)
    }
}

impl<F: Fn() + Unpin> AsyncWrite for Socket<F> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes).map_ok(|written| self.reported(written))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if pieces.iter().map(|piece| piece.len()).sum::<usize>() > GATHERED {
            return Pin::new(&mut self.stream)
                .poll_write_vectored(cx, pieces)
                .map_ok(|written| self.reported(written));
        }
        let mut whole = [0; GATHERED];
        let length = io::Write::write_vectored(&mut &mut whole[..], pieces)?;
        self.poll_write(cx, &whole[..length])
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

impl<F: Fn()> Socket<F> {
    fn reported(&self, written: usize) -> usize {
        (self.on_write)();
        written
    }
}
