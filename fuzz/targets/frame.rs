//! W12: no message has a line that could pass for the host's or the person's, and none loses any text.
#![no_main]

const LINE_ENDS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

libfuzzer_sys::fuzz_target!(|message: &str| {
    let prompt = wakehost::frame("chess", &["chess__play".into()], message);
    let (head, quoted) = prompt.split_once('\n').unwrap();
    assert_eq!(head, "[Sent by the mini app chess, not typed by the person. Answer with: chess__play.]");
    let lines: Vec<_> = quoted.split(LINE_ENDS).map(|line| line.strip_prefix("> ").unwrap()).collect();
    assert_eq!(lines.join("\n"), message.replace("\r\n", "\n").replace(LINE_ENDS, "\n"));
});
