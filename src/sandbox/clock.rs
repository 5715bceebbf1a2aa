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

/// The time slice: a guest yields its thread at every tick.
const TICK: Duration = Duration::from_millis(1);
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
            let mut idle = 0;
            loop {
                thread::sleep(TICK);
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
    /// imports do for it counts too. A call that never has to wait sets no timer.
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
            let (_counted, resumed) = (&counted, Instant::now());
            if let Poll::Ready(output) = call.as_mut().poll(context) {
                return Poll::Ready(Ok(output));
            }
            computed += resumed.elapsed();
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
