//! A call's two limits on time, and the ticks that make a computing guest share its thread.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::task::Poll;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;
use wasmtime::Engine;

use crate::contract::limits::Limits;

/// The time slice while any guest computes: each yields its thread at every tick.
const TICK: Duration = Duration::from_millis(1);
/// The slice while all calls are short. A tick takes some 15 µs from the core that it wakes on.
const SLOW_TICK: Duration = Duration::from_millis(4);
/// The quick ticks that follow a guest's computing.
const QUICK_TICKS: u32 = 1000;
/// The ticks with no call after which the thread sleeps. Waking it costs the next call a system call.
const IDLE_TICKS: u32 = 50;

pub(super) struct Ticker {
    activity: Arc<Activity>,
    thread: Thread,
}

#[derive(Default)]
struct Activity {
    calls: AtomicUsize,
    asleep: AtomicBool,
    /// Set by a call that has computed for long, and cleared by the next tick.
    computes: AtomicBool,
}

struct Counted<'a>(&'a Activity);

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, SeqCst);
    }
}

/// Why a call was cut short.
pub(super) enum Cut {
    CpuTime,
    CallTime,
    Stopped,
}

impl Ticker {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let activity = Arc::new(Activity::default());
        let watched = activity.clone();
        let tick = move || {
            let (mut idle, mut quick) = (0, 0_u32);
            loop {
                quick =
                    if watched.computes.swap(false, SeqCst) { QUICK_TICKS } else { quick.saturating_sub(1) };
                thread::sleep(if quick > 0 { TICK } else { SLOW_TICK });
                engine.increment_epoch();
                idle = if watched.calls.load(SeqCst) == 0 { idle + 1 } else { 0 };
                if idle > IDLE_TICKS {
                    watched.asleep.store(true, SeqCst);
                    if watched.calls.load(SeqCst) == 0 {
                        thread::park();
                    }
                    watched.asleep.store(false, SeqCst);
                    idle = 0;
                }
            }
        };
        let thread = thread::Builder::new().name("wakehost-ticks".into()).spawn(tick)?.thread().clone();
        Ok(Self { activity, thread })
    }

    /// Runs a guest's call within the limits. Its computing time is the time spent polling it, so what our
    /// imports do for it counts too. The first poll is free, and ends at the next tick or, within an import,
    /// just after that. A call that needs no second poll reads no clock and sets no timer.
    pub fn bounded<F: Future>(
        &self,
        mut call: Pin<&mut F>,
        limits: &Limits,
        stop: &CancellationToken,
    ) -> impl Future<Output = Result<F::Output, Cut>> {
        self.activity.calls.fetch_add(1, SeqCst);
        let counted = Counted(&self.activity);
        if self.activity.asleep.load(SeqCst) {
            self.thread.unpark();
        }
        let (mut computed, mut alarm) = (Duration::ZERO, None::<Pin<Box<_>>>);
        poll_fn(move |context| {
            let (Counted(activity), resumed) = (&counted, alarm.is_some().then(Instant::now));
            if let Poll::Ready(output) = call.as_mut().poll(context) {
                return Poll::Ready(Ok(output));
            }
            computed += resumed.map_or(Duration::ZERO, |resumed| resumed.elapsed());
            if computed > TICK / 2 {
                activity.computes.store(true, SeqCst);
            }
            if computed > limits.cpu_time {
                return Poll::Ready(Err(Cut::CpuTime));
            }
            let left = limits.call_time.saturating_sub(computed);
            let alarm = alarm.get_or_insert_with(|| Box::pin(tokio::time::timeout(left, stop.cancelled())));
            alarm
                .as_mut()
                .poll(context)
                .map(|rung| Err(if rung.is_ok() { Cut::Stopped } else { Cut::CallTime }))
        })
    }
}
