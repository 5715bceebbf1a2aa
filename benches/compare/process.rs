//! Child processes, the cores that they run on, and what they use.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use crate::bench::Bench;

/// No row takes this long, so a process that lives to see it has hung.
const LIFETIME: Duration = Duration::from_secs(600);

#[derive(Clone, Copy)]
pub enum Core {
    Server,
    Client,
    Any,
}

/// Does `work` on that core, as do the threads and processes that it starts.
pub fn on<T: Send>(bench: &Bench, core: Core, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pinned = || {
        let cores = core_affinity::get_core_ids().filter(|_| bench.pin).unwrap_or_default();
        let core = match core {
            Core::Server => cores.last(),
            Core::Client => cores.first(),
            Core::Any => None,
        };
        ensure!(core.is_none_or(|&core| core_affinity::set_for_current(core)), "cannot pin: use --no-pin");
        work()
    };
    thread::scope(|scope| scope.spawn(pinned).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Runs a command to its end, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().into())
}

/// A running child, which ends with this value.
pub struct Process {
    child: Arc<Mutex<Child>>,
    pub stdin: ChildStdin,
    pub stdout: BufReader<ChildStdout>,
    _watchdog: mpsc::Sender<()>,
}

impl Process {
    pub fn spawn(bench: &Bench, core: Core, command: &mut Command) -> Result<Self> {
        let mut child = on(bench, core, || {
            let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
            child.with_context(|| format!("cannot run {command:?}"))
        })?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipes")?;
        let child = Arc::new(Mutex::new(child));
        let ((_watchdog, dropped), watched) = (mpsc::channel(), child.clone());
        thread::spawn(move || {
            dropped.recv_timeout(LIFETIME).ok();
            watched.lock().kill().ok();
        });
        Ok(Self { child, stdin, stdout: BufReader::with_capacity(64 << 10, stdout), _watchdog })
    }

    pub fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.stdout.read_line(&mut line)? > 0, "the process has ended");
        Ok(line)
    }

    /// The bytes of memory that are its own, which leaves out mapped files.
    pub fn private_memory(&self) -> Result<f64> {
        self.bytes("smaps_rollup", "Anonymous:")
    }

    /// The most bytes that it ever had resident.
    pub fn peak_memory(&self) -> Result<f64> {
        self.bytes("status", "VmHWM:")
    }

    /// The seconds that its present threads have computed.
    pub fn cpu_time(&self) -> Result<f64> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.lock().id()))?;
        let stats = threads.flatten().filter_map(|it| fs::read_to_string(it.path().join("schedstat")).ok());
        let times: Vec<f64> = stats.filter_map(|stat| stat.split(' ').next()?.parse().ok()).collect();
        ensure!(!times.is_empty(), "this kernel has no schedstat");
        Ok(times.iter().sum::<f64>() / 1e9)
    }

    fn bytes(&self, file: &str, field: &str) -> Result<f64> {
        let text = fs::read_to_string(format!("/proc/{}/{file}", self.child.lock().id()));
        let text = text.context("this row needs Linux's /proc")?;
        let value = text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
        Ok(value.with_context(|| format!("{file} has no {field}"))?.parse::<f64>()? * 1024.0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let mut child = self.child.lock();
        child.kill().and_then(|()| child.wait()).ok();
    }
}
