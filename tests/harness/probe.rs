//! Runs programs in the probe, whose README has the steps.

use std::fs;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use serde_json::{Value, json};
use wakehost::{App, Session, Tab};

use super::waiting::eventually;

/// A POST to this address below `api`.
pub fn post(uri: &str, body: impl Into<Bytes>) -> http::Request<Bytes> {
    http::Request::post(uri).body(body.into()).unwrap()
}

/// Runs the steps in a route, and gives their results.
pub async fn try_run(tab: &Tab, steps: Value) -> wakehost::Result<Value> {
    let response = tab.route(post("/", steps.to_string())).await?;
    Ok(serde_json::from_slice(response.body()).unwrap())
}

/// Runs the steps in a route that must succeed, and gives their results.
pub async fn run(tab: &Tab, steps: Value) -> Value {
    try_run(tab, steps).await.unwrap()
}

/// Runs the steps in a tool, such as `probe__t1`, that must succeed, and gives their results.
pub async fn run_tool(session: &Session, tool: &str, steps: Value) -> Value {
    let output = session.call(tool, &json!({ "program": steps })).await.unwrap();
    assert!(!output.is_error, "{tool} failed: {}", output.text);
    serde_json::from_str(&output.text).unwrap()
}

/// Sets the steps that the export `load`, `poll` or `notice` runs from now on.
pub async fn program(app: &App, export: &str, steps: Value) {
    let kept = app.status().settings.into_iter().filter_map(|(name, value)| Some((name, value?)));
    app.set_settings(kept.chain([(export.into(), steps.to_string())]).collect()).await.unwrap();
}

/// What the log holds of this export's calls, oldest first: `{subject, results, …}`.
/// Routes and tools are there only if they ended in `fail` or `trap`.
pub fn reports(app: &App, export: &str) -> Vec<Value> {
    let lines = app.log(0);
    let reports =
        lines.iter().filter_map(|line| serde_json::from_str(line.text.strip_prefix("report ")?).ok());
    reports.filter(|report: &Value| report["export"] == export).collect()
}

/// A call that waits at the step `{"op": "pause", "name": …}`.
pub struct Pause(PathBuf);

impl Pause {
    /// Waits until an app of the host with this state folder has reached the pause.
    pub async fn reached(state_dir: &Path, name: &str) -> Self {
        let mark = format!("{name}.reached");
        Self(eventually(&mark, async || find(state_dir, &mark)).await)
    }

    /// The app's `/data`, on this side of the sandbox.
    pub fn data_dir(&self) -> &Path {
        self.0.parent().unwrap()
    }

    /// Lets the call go on, and every later one that comes to this pause.
    pub fn release(&self) {
        fs::write(self.0.with_extension("open"), "").unwrap();
    }
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().find_map(|entry| match entry.file_type().ok()?.is_dir() {
        true => find(&entry.path(), name),
        false => (entry.file_name() == name).then(|| entry.path()),
    })
}
