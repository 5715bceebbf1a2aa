//! Authority beyond the default: what a manifest asks for, and what the host application grants (D5).

use std::fmt;
use std::str::FromStr;

use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use super::error::{Code, Error, quoted};

/// A manifest's `[asks]`, or the host application's grants. An app gets what is in both.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Grants {
    /// The origins that `wasi:http` may reach.
    #[cfg_attr(feature = "http", schema(value_type = Vec<String>))]
    pub http: Vec<Origin>,
    /// Private agent sessions.
    #[serde(deserialize_with = "flag_or_table", skip_serializing_if = "Option::is_none")]
    pub agents: Option<AgentsGrant>,
    /// Reading the chats of the app's users.
    pub transcripts: bool,
    /// The tools of the services that a user's account has connected.
    pub connectors: bool,
}

/// What an app's private agent sessions may use.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AgentsGrant {
    /// Tools of the host application, beyond the app's own.
    pub tools: Vec<String>,
}

impl Grants {
    /// What is in both `self` and `other`.
    pub fn intersection(&self, other: &Self) -> Self {
        fn common<T: Clone + PartialEq>(ours: &[T], theirs: &[T]) -> Vec<T> {
            ours.iter().filter(|item| theirs.contains(item)).cloned().collect()
        }
        let agents = self.agents.as_ref().zip(other.agents.as_ref());
        Self {
            http: common(&self.http, &other.http),
            agents: agents.map(|(ours, theirs)| AgentsGrant { tools: common(&ours.tools, &theirs.tools) }),
            transcripts: self.transcripts && other.transcripts,
            connectors: self.connectors && other.connectors,
        }
    }
}

fn flag_or_table<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<AgentsGrant>, D::Error> {
    struct Written;

    impl<'de> Visitor<'de> for Written {
        type Value = Option<AgentsGrant>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("true, false, or a table with `tools`")
        }

        fn visit_bool<E>(self, on: bool) -> Result<Self::Value, E> {
            Ok(on.then(AgentsGrant::default))
        }

        fn visit_unit<E>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
            AgentsGrant::deserialize(MapAccessDeserializer::new(table)).map(Some)
        }
    }

    deserializer.deserialize_any(Written)
}

/// A scheme, a host and a port, such as `https://ci.example.com`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Origin(url::Origin);

impl Origin {
    /// Whether `url` is at this origin.
    pub fn holds(&self, url: &Url) -> bool {
        self.0 == url.origin()
    }
}

impl FromStr for Origin {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_bare = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && !url.as_str().contains('*')
                && url.as_str() == format!("{}/", url.origin().ascii_serialization())
        };
        let url = Url::parse(text).ok().filter(is_bare).ok_or_else(|| {
            let form = "write a scheme and a host, and no path or wildcard, as in https://api.example.com";
            Error::new(Code::BadRequest, format!("{} is not an origin: {form}", quoted(text)))
        })?;
        Ok(Self(url.origin()))
    }
}

impl TryFrom<String> for Origin {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Origin> for String {
    fn from(origin: Origin) -> Self {
        origin.to_string()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.ascii_serialization())
    }
}
