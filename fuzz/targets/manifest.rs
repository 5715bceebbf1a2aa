//! A manifest is refused with its code, or is within the rules. A BOM and CRLF change nothing.
#![no_main]

use std::path::{Component, Path};

use wakehost::{Code, Limits, Manifest};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limits = Limits::default();
    let manifest = match Manifest::parse(bytes, &limits) {
        Ok(manifest) => manifest,
        Err(error) => return assert_eq!(error.code, Code::BadManifest),
    };
    let id = manifest.id.as_bytes();
    assert!(id.len() <= 30 && id[0].is_ascii_lowercase() && !id.ends_with(b"-"));
    assert!(id.iter().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')));
    assert!(manifest.monitors.values().all(|monitor| monitor.every >= limits.monitor_interval));
    assert!(manifest.monitors.values().all(|monitor| monitor.tools.len() <= 6));
    for path in manifest.view.iter().chain([&manifest.component]) {
        assert!(Path::new(path).components().all(|part| matches!(part, Component::Normal(_))), "{path}");
    }
    if let Ok(text) = str::from_utf8(bytes)
        && !text.contains(['\r', '\u{feff}'])
    {
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(Manifest::parse(from_windows.as_bytes(), &limits), Ok(manifest));
    }
});
