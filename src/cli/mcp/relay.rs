//! Copies between the client's stdio and the host.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use anyhow::bail;

use crate::mcp::greeting::Greeting;

pub(super) const BUFFER: usize = 64 << 10;
/// How long a handshake waits for a host. One that starts first restores its services, which may take a compile.
const HANDSHAKE: Duration = Duration::from_millis(100);

pub(super) struct Relay {
    host: mpsc::Sender<TcpStream>,
    client: Arc<Client>,
}

#[derive(Default)]
struct Client {
    /// It has the answer to its `initialize` already.
    greeted: AtomicBool,
    /// The host's own answer to that has come, and has been dropped.
    host_greeted: OnceLock<()>,
    left: AtomicBool,
}

impl Relay {
    /// Starts reading stdin. With a greeting, it answers the handshake itself if no host comes in time.
    pub(super) fn start(greeting: Option<Greeting>) -> Self {
        let ((host, coming), client) = (mpsc::channel(), Arc::<Client>::default());
        let reader = client.clone();
        thread::spawn(move || {
            let mut host = reader.greet(greeting, &coming)?;
            reader.left.store(copy(&mut io::stdin(), &mut host).is_ok(), Ordering::SeqCst);
            anyhow::Ok(host.shutdown(Shutdown::Write)?)
        });
        Self { host, client }
    }

    /// Copies both ways, until the host has answered all that came before the end of stdin.
    pub(super) fn run(self, mut host: BufReader<TcpStream>) -> anyhow::Result<()> {
        self.host.send(host.get_ref().try_clone()?)?;
        let mut answers = || {
            // The host says nothing unasked before the handshake, so its first line is that answer.
            if !host.fill_buf()?.is_empty() && self.client.greeted.load(Ordering::SeqCst) {
                host.skip_until(b'\n')?;
                self.client.host_greeted.get_or_init(|| ());
            }
            copy(&mut host, &mut io::stdout())
        };
        match answers() {
            _ if self.client.left.load(Ordering::SeqCst) => Ok(()),
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            _ => bail!("the host has shut down, or deleted this chat"),
        }
    }
}

impl Client {
    /// Answers lines until there is a host, or one of them needs it. Then it gives the host the last.
    fn greet(
        &self,
        greeting: Option<Greeting>,
        coming: &mpsc::Receiver<TcpStream>,
    ) -> anyhow::Result<TcpStream> {
        let mut line = Vec::new();
        let mut host = loop {
            line.clear();
            io::stdin().lock().take(BUFFER as u64).read_until(b'\n', &mut line)?;
            if let Ok(host) = coming.recv_timeout(HANDSHAKE) {
                break host;
            }
            let greeting =
                greeting.as_ref().filter(|_| line.ends_with(b"\n") && !line.trim_ascii().is_empty());
            let Some((answer, is_initialize)) = greeting.and_then(|greeting| greeting.answer(&line)) else {
                break coming.recv()?;
            };
            writeln!(io::stdout(), "{}", serde_json::json!(answer))?;
            if is_initialize {
                self.greeted.store(true, Ordering::SeqCst);
                break coming.recv()?;
            }
        };
        host.write_all(&line)?;
        if self.greeted.load(Ordering::SeqCst) {
            // Or the answer to a later request could come first, and be the one that is dropped.
            self.host_greeted.wait();
        }
        Ok(host)
    }
}

/// Unlike `io::copy`, it flushes what it has, and never splices: that locks a pipe while the socket is quiet.
fn copy(from: &mut impl Read, to: &mut impl Write) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => to.write_all(&buffer[..count]).and_then(|()| to.flush())?,
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
}
