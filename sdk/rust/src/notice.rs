//! Things that happened outside the app.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Result;

/// Something that happened outside the app. The handler's [`Ctx`](crate::Ctx) says to whom.
#[derive(Debug)]
pub struct Notice {
    /// Such as `wake.ended` or `agent.turn.finished`.
    pub kind: String,
    pub(crate) data: String,
}

impl Notice {
    /// The notice's fields, which depend on its kind.
    #[track_caller]
    pub fn data<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        Ok(serde_json::from_str(&self.data)?)
    }

    /// The notice as an enum, whose tag `type` is its kind less the family.
    pub(crate) fn event<T: DeserializeOwned>(&self) -> Result<T> {
        let mut fields: Map<String, Value> = self.data()?;
        fields.insert("type".into(), self.kind.split_once('.').map(|(_, name)| name).into());
        Ok(serde_json::from_value(fields.into())?)
    }

    pub(crate) fn is(&self, kinds: &str) -> bool {
        kinds.strip_suffix('*').map_or(self.kind == kinds, |family| self.kind.starts_with(family))
    }
}

/// The end of a delivered wake.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WakeEnded {
    /// The delivery's id.
    pub id: String,
    /// The wake's key.
    pub key: Option<String>,
    /// How it ended.
    pub ending: Ending,
}

/// How a wake ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ending {
    /// An answer tool succeeded.
    Answered,
    /// The turn finished without one.
    Unanswered,
    /// The host stopped, or the turn ran out of time.
    Interrupted,
    /// The turn never started.
    Withdrawn,
}
