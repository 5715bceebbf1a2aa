//! The config file, and the address that a server listens at.

use std::net::TcpListener;

use serde_json::json;

use super::served::{Home, Served, probe};
use super::wire::send;

#[tokio::test]
async fn the_config_file_sets_limits_also_with_a_bom_and_crlf() {
    let config =
        "\u{feff}[limits]\r\nslots = 8\r\nbody = '2KiB'\r\nwaiting-wakes = 1\r\nstore-key = '4B'\r\n";
    let (served, page) = Served::with_probe(config).await;
    assert_eq!(served.ask("GET /v1/limits").await.ok(), json!({ "slots": 8, "body": 2048 }));
    let upload = |size| send(page.request("POST api/length").body(vec![0; size]));
    assert_eq!(upload(2048).await.text(), "2048");
    upload(2049).await.problem(413, "too_large");
    page.run(json!([{ "op": "respond", "body": { "text": "a", "times": 2049 } }]))
        .await
        .problem(500, "too_large");

    let wake = json!({ "op": "wake", "user": "ann", "session": "chat", "message": "hello" });
    let set = |key| json!({ "op": "set", "key": key, "value": "" });
    let results = page.run(json!([wake, wake, set("four"), set("fives")])).await.ok();
    let outcomes = [&results[0]["outcome"], &results[1]["code"], &results[2], &results[3]["error"]];
    assert_eq!(json!(outcomes), json!(["delivered", "queue_full", null, "too_large"]));
}

#[tokio::test]
async fn a_call_past_its_time_is_a_5xx_with_its_code() {
    let (_served, page) = Served::with_probe("limits.cpu-time = '2s'").await;
    page.run(json!([{ "op": "spin" }])).await.problem(500, "cpu_limit");
    let (_served, page) = Served::with_probe("limits.call-time = '2s'").await;
    page.run(json!([{ "op": "sleep", "ms": 3_600_000 }])).await.problem(504, "timeout");
}

#[tokio::test]
async fn grants_and_settings_reach_apps_however_they_were_installed() {
    let secret = "[settings.token]\ndescription = 'A token'\nsecret = true";
    let preset = |id| format!("[apps.{id}]\ngrants.transcripts = true\nsettings.token = 'hunter-{id}'\n");
    let served = Served::start("").await;
    served.install(probe("earlier", secret).await).await;
    let home = served.kill().await;
    home.configure(&format!(
        "limits.slots = 4\n{}",
        ["earlier", "named", "later", "own"].map(preset).concat()
    ));
    let served = Served::in_home(home, &[probe("named", secret).await.path()]).await;
    served.install(probe("later", secret).await).await;
    let own = probe("own", secret).await;
    served.tell("POST /v1/apps", json!({ "path": own.path(), "grants": {} })).await.ok();

    for (id, is_granted) in [("earlier", true), ("named", true), ("later", true), ("own", false)] {
        assert_eq!(served.ask(&format!("GET /v1/apps/{id}")).await.ok()["grants"]["transcripts"], is_granted);
        let read =
            served.open("chat", "ann", id).await.run(json!([{ "op": "setting", "name": "token" }])).await;
        assert_eq!(read.ok()[0], format!("hunter-{id}"));
    }
    let wrong_type = served.tell("PUT /v1/apps/own/settings", json!({ "token": 24681357 })).await;
    assert!(!wrong_type.problem(400, "bad_request").to_string().contains("24681357"));
    assert!(!(served.home.log() + served.ask("GET /v1/apps").await.text()).contains("hunter"));
}

#[tokio::test]
async fn load_sees_the_config_files_settings_after_a_restart_and_in_an_upgrade() {
    let (served, _) = Served::with_probe("").await;
    let home = served.kill().await;
    home.configure(
        "[apps.probe.settings]\nload = '[{\"op\": \"setting\", \"name\": \"new\"}]'\nnew = 'a value'",
    );
    let served = Served::in_home(home, &[]).await;
    let logged = async |text| served.ask("GET /v1/apps/probe/log").await.text().contains(text);
    assert!(logged("[null]").await && !logged("a value").await);
    served.install(probe("probe", "[settings.new]\ndescription = 'New'").await).await;
    assert!(logged("a value").await);
}

#[tokio::test]
async fn a_wrong_config_file_names_its_line_and_opens_nothing() {
    for (config, hint) in [
        ("[limits]\nslot = 8", "slots"),
        ("[limits]\ncpu-time = 'soon'", "duration"),
        ("[apps.a]\ngrant = {}", "grants"),
        ("[apps.a.grants]\nhttp = ['https://a.test/path']", "origin"),
        ("\n[accounts.a.connectors.b]\ncommand = []", "either a `command`"),
    ] {
        let home = Home::new(config);
        let output = home.refused(&[]).await;
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(error.contains("config.toml:2") && error.contains(hint), "{error}");
        assert!(output.status.code() == Some(1) && !home.state().exists());
    }
}

#[tokio::test]
async fn the_manuals_config_file_is_valid() {
    let config =
        include_str!("../../docs/cli.md").split("```toml").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(Served::start(config).await.ask("GET /v1/limits").await.ok()["slots"], 8);
}

#[tokio::test]
async fn a_taken_port_fails_only_if_it_was_asked_for() {
    let other = TcpListener::bind("127.0.0.1:0").unwrap();
    let (taken, home) = (other.local_addr().unwrap(), Home::new(""));
    let output = home.refused(&["--listen", &taken.to_string()]).await;
    assert!(
        String::from_utf8_lossy(&output.stderr).contains(&format!("cannot listen at {taken}")),
        "{output:?}"
    );

    std::fs::write(home.state().join("port"), taken.port().to_string()).unwrap();
    let served = Served::in_home(home, &[]).await;
    assert_ne!(served.url, format!("http://{taken}"));
    assert!(served.home.log().contains("tabs get new addresses"));
}
