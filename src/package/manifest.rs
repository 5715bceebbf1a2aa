//! `wakehost.toml`: what an app is, and what it asks for.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::folder::Folder;
use super::paths;
use super::source::Source;
use super::toml_file::TomlFile;
use crate::contract::error::quoted;
use crate::contract::ids::{Id, is_app_id, is_name};
use crate::{Code, Error, Grants, Limits, Result};

/// The name of the manifest, at the root of an app.
pub const MANIFEST: &str = "wakehost.toml";

pub(crate) const ID_FORM: &str = "1 to 30 of a-z, 0-9 and `-`, starting with a letter and not ending in `-`";
pub(super) const DEFAULT_VIEW: &str = "view";
const DEFAULT_COMPONENT: &str = "app.wasm";
const LONGEST_INTERVAL: Duration = Duration::from_secs(366 * 24 * 3600);

/// An app's manifest, checked, with its defaults filled in.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    /// `[a-z][a-z0-9-]*`, at most 30 long, not ending in a hyphen.
    pub id: Id,
    /// A semantic version.
    pub version: String,
    /// What people see. The default is the id.
    pub name: String,
    /// The component's path, inside the app.
    pub component: String,
    /// The folder, inside the app, that holds its page.
    pub view: Option<String>,
    /// What it wants granted.
    pub asks: Grants,
    /// The values that the host application can supply, by name.
    pub settings: BTreeMap<String, Setting>,
    /// What the host polls while the service runs, by name.
    pub monitors: BTreeMap<String, Monitor>,
}

/// A value that the host application supplies.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields, expecting = "a table with `description` or `secret`")]
#[non_exhaustive]
pub struct Setting {
    /// What to enter, for the person who does.
    pub description: String,
    /// Whether the value is kept out of logs, events and the API.
    pub secret: bool,
}

/// Something that the host polls, and whose lines wake the chats that it is armed for.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Monitor {
    /// The time between polls.
    pub every: Duration,
    /// The distinct tools that answer its wakes.
    pub tools: Vec<String>,
}

impl Manifest {
    /// Reads the manifest of an app's folder, whose component need not be built yet.
    pub fn read(folder: &Path, limits: &Limits) -> Result<Self> {
        Ok(Folder::open(folder)?.manifest(limits)?.0)
    }

    /// Reads a manifest's bytes. With no folder to look in, `view` is only what it names.
    pub fn parse(bytes: &[u8], limits: &Limits) -> Result<Self> {
        Self::parse_at(Path::new(MANIFEST), bytes, limits)
    }

    pub(super) fn parse_at(path: &Path, bytes: &[u8], limits: &Limits) -> Result<Self> {
        let manifest = TomlFile::new(path, bytes).and_then(|file| {
            file.parse::<Written>()?.check(limits).map_err(|fault| file.at(fault.span(), fault.get_ref()))
        });
        manifest.map_err(|detail| Error::new(Code::BadManifest, detail))
    }
}

/// A manifest as it is written, with the place of all that can be wrong.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    id: Spanned<String>,
    version: Spanned<String>,
    name: Option<Spanned<String>>,
    component: Option<Spanned<String>>,
    view: Option<Spanned<String>>,
    #[serde(default)]
    asks: Grants,
    #[serde(default)]
    settings: BTreeMap<Spanned<String>, Setting>,
    #[serde(default)]
    monitors: BTreeMap<Spanned<String>, WrittenMonitor>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `every` and `tools`")]
struct WrittenMonitor {
    every: Spanned<String>,
    #[serde(default)]
    tools: Vec<Spanned<String>>,
}

/// A cause, and where it is.
type Fault = Spanned<String>;

fn fault(what: &str, text: &Spanned<String>, why: &str) -> Fault {
    Spanned::new(text.span(), format!("{what} is {}, {why}", quoted(text.get_ref())))
}

fn require(what: &str, text: Spanned<String>, holds: fn(&str) -> bool, rule: &str) -> Result<String, Fault> {
    if holds(text.get_ref()) {
        Ok(text.into_inner())
    } else {
        Err(fault(what, &text, &format!("and must be {rule}")))
    }
}

fn name(what: &str, text: Spanned<String>) -> Result<String, Fault> {
    require(
        what,
        text,
        is_name,
        "1 to 32 of ASCII letters, digits, `_` and `-`, starting with a letter or `_`",
    )
}

fn path(what: &str, text: Spanned<String>) -> Result<String, Fault> {
    let written = text.get_ref();
    let path = written.strip_prefix("./").unwrap_or(written);
    let path = path.strip_suffix('/').unwrap_or(path);
    paths::check(path).map_err(|why| fault(what, &text, why))?;
    if path.eq_ignore_ascii_case(MANIFEST) {
        return Err(fault(what, &text, "which is the manifest"));
    }
    Ok(path.to_owned())
}

impl Written {
    fn check(self, limits: &Limits) -> Result<Manifest, Fault> {
        let id = require("`id`", self.id, is_app_id, ID_FORM)?;
        let is_version = |text: &str| text.len() <= 64 && semver::Version::parse(text).is_ok();
        let is_title = |text: &str| {
            (1..=80).contains(&text.chars().count())
                && !text.trim().is_empty()
                && !text.contains(char::is_control)
        };
        let title = |text| require("`name`", text, is_title, "one line of 1 to 80 characters");
        let setting = |(key, setting)| Ok((name("a setting's name", key)?, setting));
        let monitor = |(key, monitor): (_, WrittenMonitor)| {
            Ok((name("a monitor's name", key)?, monitor.check(limits)?))
        };
        Ok(Manifest {
            version: require("`version`", self.version, is_version, "a semantic version, such as \"0.1.0\"")?,
            name: self.name.map_or(Ok(id.clone()), title)?,
            id: id.into(),
            component: self
                .component
                .map_or(Ok(DEFAULT_COMPONENT.into()), |text| path("`component`", text))?,
            view: self.view.map(|text| path("`view`", text)).transpose()?,
            asks: self.asks,
            settings: self.settings.into_iter().map(setting).collect::<Result<_, Fault>>()?,
            monitors: self.monitors.into_iter().map(monitor).collect::<Result<_, Fault>>()?,
        })
    }
}

impl WrittenMonitor {
    fn check(self, limits: &Limits) -> Result<Monitor, Fault> {
        let wrong = |why: &str| fault("`every`", &self.every, why);
        let every = humantime::parse_duration(self.every.get_ref()).ok();
        let every = every.filter(|every| !every.is_zero() && *every <= LONGEST_INTERVAL);
        let every =
            every.ok_or_else(|| wrong("and must be a time of up to a year, such as \"30s\" or \"1h\""))?;
        if every < limits.monitor_interval {
            let shortest = humantime::format_duration(limits.monitor_interval);
            return Err(wrong(&format!("and the limit `monitor-interval` is {shortest}")));
        }

        let mut tools = Vec::new();
        for tool in self.tools {
            if tools.contains(tool.get_ref()) {
                continue;
            }
            if tools.len() == 6 {
                return Err(fault("a seventh tool", &tool, "and a wake may name at most six"));
            }
            tools.push(name("a tool's name", tool)?);
        }
        Ok(Monitor { every, tools })
    }
}
