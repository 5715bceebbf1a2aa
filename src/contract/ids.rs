//! Identifiers: their forms, and how new ones are made.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::error::{Code, Error, Result, quoted};

/// The id of an app, a session, a user, a turn or a wake. It reads as a `str`, and is cheap to clone.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema), schema(value_type = String))]
#[serde(transparent)]
pub struct Id(Arc<str>);

impl Deref for Id {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Id {
    fn borrow(&self) -> &str {
        self
    }
}

impl AsRef<str> for Id {
    fn as_ref(&self) -> &str {
        self
    }
}

impl<T: Into<Arc<str>>> From<T> for Id {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

/// A new id that nobody can guess: 128 random bits, in hex.
pub(crate) fn random() -> Id {
    hex::encode(rand::random::<[u8; 16]>()).into()
}

/// Whether `id` is `[a-z][a-z0-9-]*`, at most 30 long, and ends in no hyphen.
pub(crate) fn is_app_id(id: &str) -> bool {
    id.len() <= 30
        && id.starts_with(|c: char| c.is_ascii_lowercase())
        && !id.ends_with('-')
        && id.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
}

/// Whether `name` is `[A-Za-z_][A-Za-z0-9_-]{0,31}`: the form of tools', monitors' and settings' names.
pub(crate) fn is_name(name: &str) -> bool {
    name.len() <= 32
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}

/// Checks an id that the host application chose, such as a session's or a user's.
pub(crate) fn chosen(what: &str, id: &str) -> Result<Id> {
    if (1..=256).contains(&id.len()) && !id.contains(char::is_control) {
        return Ok(id.into());
    }
    let rule = "it must be 1 to 256 bytes, with no control character";
    Err(Error::new(Code::BadRequest, format!("{} is no {what}: {rule}", quoted(id))))
}

/// The name under which a model sees an app's tool (T2).
pub(crate) fn qualified(app: &str, tool: &str) -> String {
    format!("{app}__{tool}")
}

/// The app and the tool of a qualified name. An app id holds no underscore, so the first two part them.
pub(crate) fn unqualified(name: &str) -> Option<(&str, &str)> {
    name.split_once("__")
}
