//! An app's log: its latest lines, in memory, with its secrets taken out.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::Serialize;

use crate::contract::ids::Id;
use crate::sessions::{Change, Ledger};

/// The bytes that are kept of one line, or of one error from a guest.
const LINE_LENGTH: usize = 16 * 1024;
/// What a line counts toward the limit `log`, beside its text.
const LINE_OVERHEAD: usize = size_of::<LogLine>();

/// How much a line of the log matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Detail for the author.
    Debug,
    /// The usual; also the guest's stdout.
    Info,
    /// Something may be wrong; also the guest's stderr.
    Warn,
    /// Something failed.
    Error,
}

/// One entry of an app's log. Its text is the app's: show it as text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct LogLine {
    /// Its number, from 1.
    pub seq: u64,
    /// Milliseconds since the Unix epoch.
    pub at: u64,
    /// How much it matters.
    pub level: Level,
    /// What it says.
    pub text: String,
}

pub(crate) struct Log {
    app: Id,
    ledger: Arc<Ledger>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    lines: VecDeque<LogLine>,
    bytes: usize,
    written: u64,
    unread: bool,
    /// The longest first, so that one inside another leaves nothing of that one behind.
    secrets: Vec<String>,
}

impl Log {
    pub(super) fn new(app: Id, ledger: Arc<Ledger>) -> Self {
        Self { app, ledger, kept: Mutex::default() }
    }

    /// Hides these values from now on. Former secrets stay hidden: an instance may still hold them.
    pub fn hide<'a>(&self, secrets: impl Iterator<Item = &'a str>) {
        let known = &mut self.kept.lock().secrets;
        // Printed output arrives line by line, so each line of a secret is one too.
        for secret in secrets.flat_map(str::lines).map(str::trim).filter(|secret| !secret.is_empty()) {
            if !known.iter().any(|other| other == secret) {
                known.push(secret.to_owned());
            }
        }
        known.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    }

    /// A guest's text as the host may show it: without secrets, and of bounded length.
    pub fn presentable(&self, text: &str) -> String {
        self.kept.lock().presentable(text)
    }

    pub fn write(&self, level: Level, text: &str) {
        let at = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
        let mut kept = self.kept.lock();
        let text = kept.presentable(text);
        tracing::trace!(app = %self.app, ?level, ?text, "an app has logged");
        kept.written += 1;
        kept.bytes += text.len() + LINE_OVERHEAD;
        let seq = kept.written;
        kept.lines.push_back(LogLine { seq, at, level, text });
        while kept.bytes as u64 > self.ledger.limits.log.as_u64()
            && let Some(oldest) = kept.lines.pop_front()
        {
            kept.bytes -= oldest.text.len() + LINE_OVERHEAD;
        }
        if !std::mem::replace(&mut kept.unread, true) {
            self.ledger.announce(|| Change::AppLogged { app: self.app.clone() });
        }
    }

    pub fn read(&self, after: u64) -> Vec<LogLine> {
        let mut kept = self.kept.lock();
        kept.unread = false;
        let first = kept.lines.partition_point(|line| line.seq <= after);
        kept.lines.range(first..).cloned().collect()
    }

    pub fn clear(&self) {
        let mut kept = self.kept.lock();
        *kept = Kept { written: kept.written, ..Kept::default() };
    }
}

impl Kept {
    fn presentable(&self, text: &str) -> String {
        // Cut wide enough first that a secret which starts within the line is whole.
        let reach = text.ceil_char_boundary(LINE_LENGTH + self.secrets.first().map_or(0, String::len));
        let mut shown = text[..reach].to_owned();
        for secret in &self.secrets {
            shown = shown.replace(secret, "[secret]");
        }
        if reach < text.len() || shown.len() > LINE_LENGTH {
            shown.truncate(shown.floor_char_boundary(LINE_LENGTH));
            shown.push('…');
        }
        shown
    }
}
