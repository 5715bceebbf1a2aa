//! Takes a picture of a tab's page, with a browser that the machine has.

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::response::Html;
use axum::routing::get;
use tokio::process::Command;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::scenario::Theme;
use crate::cli::build::{Install, write_if_changed};
use crate::http::Server;
use crate::{App, Host, Tab};

const BROWSER: Install = Install {
    what: "Chromium, Chrome or Edge, or another of their kind named by --browser",
    linux: "sudo apt install chromium",
    macos: "brew install --cask google-chrome",
    windows: "winget install Google.Chrome",
};

const BROWSERS: &[&str] = &[
    "chromium",
    "chromium-browser",
    "google-chrome",
    "microsoft-edge",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];

/// How long a page gets to call its first route, and then to say that it has handled the answers.
const SILENT: Duration = Duration::from_secs(10);
/// What it does after that, it cannot report. So it gets until it has called no route for this long,
const QUIET: Duration = Duration::from_secs(1);
/// or has kept calling for this long.
const RESTLESS: Duration = Duration::from_secs(15);

pub(super) struct Shot<'a> {
    pub host: &'a Host,
    pub app: &'a App,
    pub tab: &'a Tab,
    pub theme: Theme,
    pub browser: Option<&'a Path>,
}

impl Shot<'_> {
    pub async fn save(&self, file: &Path) -> Result<()> {
        ensure!(self.app.manifest().view.is_some(), "the app has no page to take a picture of");
        let browser = self.browser.map_or_else(|| BROWSER.find(BROWSERS), |path| Ok(PathBuf::from(path)))?;
        let server = Server::bind(self.host, (Ipv4Addr::LOCALHOST, 0).into()).await?;
        // The frame holds the tab's address, so its own must be as hard to guess.
        let address = format!("{}/frame/{}", server.url(), self.tab.token());
        let _server = AbortOnDropHandle::new(tokio::spawn(server.merge_public(self.frame()?).run()));

        let profile = tempfile::tempdir()?;
        let picture = profile.path().join("page.png");
        let mut command = Command::new(&browser);
        command.args(["--headless", "--window-size=720,900", "--hide-scrollbars", "--no-first-run"]);
        command.args(["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]);
        command.args(["--disable-gpu", "--disable-dev-shm-usage", "--use-mock-keychain"]);
        // Chromium will not start its sandbox as root, which is who runs most containers.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata()?) == 0 {
            command.arg("--no-sandbox");
        }
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        command.arg(format!("--screenshot={}", picture.display())).arg(address);
        let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = timeout(Duration::from_secs(120), output).await;
        let output = output.context("the browser took no picture in two minutes")?;
        let output = output.with_context(|| format!("cannot run {}", browser.display()))?;

        let said = String::from_utf8_lossy(&output.stderr);
        let bytes = std::fs::read(picture).ok();
        write_if_changed(
            file,
            &bytes.with_context(|| format!("{} took no picture:\n{said}", browser.display()))?,
        )?;
        Ok(())
    }

    /// The frame around the page. The browser takes its picture when that has loaded, which an image holds up
    /// until the page is drawn. The page library answers `wakehost.inspect` once its refreshes are done.
    fn frame(&self) -> Result<Router> {
        let (token, theme) = (self.tab.token(), serde_json::to_string(&self.theme)?);
        let silent = SILENT.as_millis();
        let html = format!(
            r#"<!doctype html>
            <meta http-equiv="content-security-policy" content="frame-src 'self'">
            <script>
              async function loaded(frame) {{
                frame.contentWindow.postMessage({{ type: "wakehost.theme", theme: {theme} }}, "*");
                frame.style.colorScheme = document.documentElement.style.colorScheme = {theme};
                document.head.append(Object.assign(new Image(), {{ src: "{token}/drawn" }}));
                await fetch("{token}/called");
                await new Promise((resolve) => {{
                  const {{ port1, port2 }} = (window.channel = new MessageChannel());
                  port1.onmessage = resolve;
                  frame.contentWindow.postMessage({{ type: "wakehost.inspect" }}, "*", [port2]);
                  setTimeout(resolve, {silent});
                }});
                await fetch("{token}/refreshed");
              }}
            </script>
            <iframe src="/t/{token}/" onload="loaded(this)"
              style="position: fixed; inset: 0; width: 100%; height: 100%; border: 0"></iframe>"#
        );
        let (app, before) = (self.app.clone(), self.app.status().calls);
        let called = async move || _ = next_call(&app, before, SILENT).await;
        let (app, refreshed) = (self.app.clone(), CancellationToken::new());
        let refresh = refreshed.clone();
        let drawn = async move || {
            refreshed.cancelled().await;
            timeout(RESTLESS, async { while next_call(&app, app.status().calls, QUIET).await {} }).await.ok();
        };
        Ok(Router::new()
            .route(&format!("/frame/{token}"), get(Html(html)))
            .route(&format!("/frame/{token}/called"), get(called))
            .route(&format!("/frame/{token}/refreshed"), get(async move || refresh.cancel()))
            .route(&format!("/frame/{token}/drawn"), get(drawn)))
    }
}

/// Waits until the app has had more than so many calls, and says whether that was in time.
async fn next_call(app: &App, calls: u64, patience: Duration) -> bool {
    let called = async {
        while app.status().calls == calls {
            sleep(QUIET / 20).await;
        }
    };
    timeout(patience, called).await.is_ok()
}
