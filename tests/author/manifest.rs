use std::fmt::Write;
use std::time::Duration;

use proptest::prelude::*;
use wakehost::package::Manifest;
use wakehost::{Code, Limits};

use crate::rules::generated::seeded;

const HEAD: &str = "id = \"a\"\nversion = \"0.1.0\"\n";

fn parse(text: impl AsRef<[u8]>) -> wakehost::Result<Manifest> {
    Manifest::parse(text.as_ref(), &Limits::default())
}

fn documented() -> &'static str {
    include_str!("../../docs/manifest.md").split("```").nth(1).unwrap().strip_prefix("toml").unwrap()
}

/// Each manifest, quoted, and its error.
fn errors(manifests: impl IntoIterator<Item = String>) -> String {
    let mut all = String::new();
    for text in manifests {
        let error = parse(&text).expect_err(&text);
        assert_eq!(error.code, Code::BadManifest);
        let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(parse(saved_on_windows).unwrap_err(), error);
        writeln!(all, "> {}\n{error}\n", text.trim_start_matches(HEAD).replace('\n', "\n> ")).unwrap();
    }
    all
}

#[test]
fn only_id_and_version_are_required() {
    let manifest = parse(HEAD).unwrap();
    assert_eq!((&*manifest.name, &*manifest.component, manifest.view), ("a", "app.wasm", None));
    assert_eq!(manifest.asks, Default::default());
}

#[test]
fn the_documented_manifest_means_what_it_says() {
    let manifest = parse(documented()).unwrap();
    assert_eq!((&*manifest.id, &*manifest.version, &*manifest.name), ("build-watch", "0.1.0", "Build watch"));
    assert_eq!(manifest.asks.http, ["https://ci.example.com".parse().unwrap()]);
    assert_eq!(manifest.asks.agents.unwrap().tools, ["search"]);
    assert!(manifest.asks.transcripts && manifest.asks.connectors && manifest.settings["token"].secret);
    assert_eq!(manifest.monitors["failures"].every, Duration::from_secs(5));
    assert_eq!(manifest.monitors["failures"].tools, ["builds"]);
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let text = format!("{}[settings.long]\ndescription = '''\none\ntwo'''\n", documented());
    assert_eq!(parse(format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(), parse(text).unwrap());
}

#[test]
fn an_unknown_key_gives_its_line_and_the_nearest_key() {
    let wrong = [
        "nmae = 'A'",
        "Name = 'A'",
        "licence = 'MIT'",
        "\n[ask]\ntranscripts = true",
        "[asks]\nhttps = []",
        "[asks]\nagents = { tool = [] }",
        "[settings.token]\nsecrets = true",
        "[monitors.m]\nevery = '1s'\ntool = ['t']",
        "\"\\u001b[2J\" = 1",
    ];
    insta::assert_snapshot!(errors(wrong.map(|text| format!("{HEAD}{text}"))));
}

#[test]
fn a_wrong_value_gives_its_line_and_the_cause() {
    let whole = [
        "",
        "id = 'a'",
        "id = 'My App'\nversion = '0.1.0'",
        "id = 'a-'\nversion = '0.1.0'",
        "id = 'a234567890123456789012345678901'\nversion = '0.1.0'",
        "id = 'a'\nversion = '1.0'",
        "id = 'a'\nversion = 1.0",
        "id = 'a'\nversion = 0.1.0",
        "id = “a”",
        "id\u{a0}= 'a'",
    ];
    let rest = [
        "id = 'b'",
        "name = ' '",
        "name = \"two\\nlines\"",
        "[asks]\nhttp = 'https://a.example'",
        "[asks]\nhttp = ['https://a.example/api']",
        "[asks]\nagents = 'yes'",
        "[settings]\ntoken = 'secret'",
        "[settings.'api key']",
        "[monitors.m]\ntools = []",
        "[monitors.m]\nevery = 5",
        "[monitors.m]\nevery = 'often'",
        "[monitors.m]\nevery = '0s'",
        "[monitors.m]\nevery = '100000000000years'",
        "[monitors.m]\nevery = '99ms'",
        "[monitors.m]\nevery = '1s'\ntools = ['a.b']",
        "[monitors.m]\nevery = '1s'\ntools = ['a', 'b', 'c', 'd', 'e', 'f',\n'g']",
    ];
    insta::assert_snapshot!(errors(
        whole.map(String::from).into_iter().chain(rest.map(|text| format!("{HEAD}{text}")))
    ));
}

#[test]
fn component_and_view_cannot_leave_the_folder() {
    let paths =
        ["../x", "a/../../x", "/etc/x", "C:/x", r"..\x", r"\\server\share", ".", "", "nul", "wakehost.toml"];
    let manifests = |key: &str| paths.map(|path| format!("{HEAD}{key} = '{path}'"));
    let of_views = errors(manifests("view"));
    assert_eq!(errors(manifests("component")).replace("component", "view"), of_views);
    insta::assert_snapshot!(of_views);

    let manifest = parse(format!("{HEAD}component = './out/a.wasm'\nview = 'web/dist/'")).unwrap();
    assert_eq!((&*manifest.component, manifest.view.as_deref()), ("out/a.wasm", Some("web/dist")));
}

#[test]
fn a_manifest_in_another_encoding_is_told_so() {
    let utf16: Vec<u8> = format!("\u{feff}{HEAD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(parse(utf16).unwrap_err().detail.starts_with("wakehost.toml:1: this is not UTF-8"));
    let latin1 = [HEAD.as_bytes(), b"name = 'caf\xe9'"].concat();
    assert!(parse(latin1).unwrap_err().detail.starts_with("wakehost.toml:3: this is not UTF-8"));
}

#[test]
fn a_monitors_interval_may_be_as_short_as_the_limit() {
    let limits: Limits = toml::from_str("monitor-interval = '2s'").unwrap();
    let every = |time| Manifest::parse(format!("{HEAD}monitors.m.every = '{time}'").as_bytes(), &limits);
    assert!(every("2s").is_ok());
    assert!(every("1999ms").unwrap_err().detail.ends_with("the limit `monitor-interval` is 2s"));
}

#[test]
fn a_monitors_repeated_tool_counts_once() {
    let text = format!("{HEAD}[monitors.m]\nevery = '1s'\ntools = ['a', 'b', 'a', 'c', 'd', 'e', 'f', 'f']");
    assert_eq!(parse(text).unwrap().monitors["m"].tools, ["a", "b", "c", "d", "e", "f"]);
}

#[test]
fn a_damaged_manifest_is_read_or_refused_in_one_line() {
    seeded(256, (0..300usize, 0..20usize, any::<Vec<u8>>()), |(at, cut, put)| {
        let mut bytes = documented().as_bytes().to_vec();
        bytes.splice(at..at + cut, put.into_iter().map(|byte| byte & 0x7f).take(4));
        if let Err(error) = parse(bytes) {
            assert!(
                error.detail.starts_with("wakehost.toml:") && !error.detail.contains(char::is_control),
                "{error:?}"
            );
        }
    });
}
