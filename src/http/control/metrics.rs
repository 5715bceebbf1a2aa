//! The host's figures in Prometheus's text format. They are the apps' statuses, so nothing is counted twice.

use axum::response::IntoResponse;
use http::header::CONTENT_TYPE;

use super::Api;
use crate::{App, AppState, AppStatus};

type Figure = fn(&AppStatus) -> u64;

const PER_APP: [(&str, &str, Figure); 10] = [
    ("running", "Whether the service runs.", |app| (app.state == AppState::Running).into()),
    ("failed", "Whether the service has failed.", |app| (app.state == AppState::Failed).into()),
    ("memory_bytes", "Memory of the app's instances.", |app| app.memory),
    ("disk_bytes", "Size of the app's store and dataDir.", |app| app.disk),
    ("files", "Entries in the app's dataDir.", |app| app.files),
    ("failing_monitors", "Monitors whose last poll failed.", |app| {
        app.monitors.iter().filter(|monitor| monitor.failures > 0).count() as u64
    }),
    ("calls_total", "Calls into the backend.", |app| app.calls),
    ("failed_calls_total", "Calls that failed.", |app| app.failed_calls),
    ("traps_total", "Calls that trapped.", |app| app.traps),
    ("dropped_lines_total", "Monitors' lines that a limit dropped.", |app| app.dropped_lines),
];

/// Gives the host's figures for Prometheus. `/metrics` is the same.
#[utoipa::path(get, path = "/v1/metrics", responses(
    (status = 200, description = "Prometheus's text format", content_type = "text/plain", body = String),
))]
pub(super) async fn get_metrics(api: Api) -> impl IntoResponse {
    let apps: Vec<_> = api.host.apps().iter().map(App::status).collect();
    let sessions = api.host.sessions();
    let mut text = String::new();
    for (name, help, value) in [
        ("slots", "Services that can run at once.", api.host.limits().slots),
        ("sessions", "Registered sessions.", sessions.len()),
        (
            "active_turns",
            "Turns under way.",
            sessions.iter().filter(|session| session.active_turn.is_some()).count(),
        ),
        (
            "waiting_wakes",
            "Wakes whose turn has not started.",
            sessions.iter().map(|session| session.waiting_wakes).sum(),
        ),
    ] {
        text += &family(name, help, [(String::new(), value as u64)]);
    }
    // An app's id needs no escaping in a label.
    for (name, help, figure) in PER_APP {
        let samples = apps.iter().map(|app| (format!("{{app=\"{}\"}}", app.id), figure(app)));
        text += &family(&format!("app_{name}"), help, samples);
    }
    let wakes = apps.iter().flat_map(|AppStatus { id, wakes, .. }| {
        [
            ("delivered", wakes.delivered),
            ("missed", wakes.missed),
            ("refused", wakes.refused),
            ("failed", wakes.failed),
        ]
        .map(|(outcome, count)| (format!("{{app=\"{id}\",outcome=\"{outcome}\"}}"), count))
    });
    text += &family("app_wakes_total", "Wakes, by outcome.", wakes);
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}

fn family(name: &str, help: &str, samples: impl IntoIterator<Item = (String, u64)>) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    let mut text = format!("# HELP wakehost_{name} {help}\n# TYPE wakehost_{name} {kind}\n");
    text.extend(samples.into_iter().map(|(labels, value)| format!("wakehost_{name}{labels} {value}\n")));
    text
}
