//! The prompt that carries a wake to the model (W12).

const LINE_ENDS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

/// Frames an app's `message`. Every line is quoted, so that none can pass for the host's or the person's.
///
/// `answer_tools` are the names that the model sees.
///
/// ```
/// let prompt = wakehost::frame("chess", &["chess__play".into()], "I played e4.");
/// assert!(prompt.ends_with("Answer with: chess__play.]\n> I played e4."));
/// ```
pub fn frame(app: &str, answer_tools: &[String], message: &str) -> String {
    let answer = match answer_tools {
        [] => "It names no answer tool.".to_owned(),
        tools => format!("Answer with: {}.", tools.join(", ")),
    };
    let mut prompt = format!("[Sent by the mini app {app}, not typed by the person. {answer}]");
    for line in message.split("\r\n").flat_map(|part| part.split(LINE_ENDS)) {
        prompt.push_str("\n> ");
        prompt.push_str(line);
    }
    prompt
}
