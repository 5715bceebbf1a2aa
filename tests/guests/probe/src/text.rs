//! Text that a short program can make long.

use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(from = "Written")]
pub struct Text(pub String);

#[derive(Deserialize)]
#[serde(untagged)]
enum Written {
    Plain(String),
    Joined(Vec<Text>),
    Repeated { text: String, times: usize },
}

impl From<Written> for Text {
    fn from(written: Written) -> Self {
        Self(match written {
            Written::Plain(text) => text,
            Written::Joined(parts) => parts.into_iter().map(String::from).collect(),
            Written::Repeated { text, times } => text.repeat(times),
        })
    }
}

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0
    }
}
