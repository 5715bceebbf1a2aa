//! The scripted agent, which answers by the rules in each app's `agent.toml`.

mod rule;
mod template;

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::Value;

use self::rule::{Cue, Rule};
use self::template::Values;
use super::{Agent, Failure, Run};
use crate::TurnInfo;
use crate::package::parse_toml;

/// Ends rules that feed each other.
const MOST_CALLS: usize = 16;

/// One app's rules. `docs/workbench.md` has their format.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    rules: Vec<Rule>,
}

impl Script {
    /// The script's name in an app's folder.
    pub const FILE: &str = "agent.toml";

    /// Reads the script in an app's folder, if it has one. An error names the file and the line.
    pub fn read(folder: &Path) -> Result<Option<Self>, Failure> {
        let file = folder.join(Self::FILE);
        match std::fs::read_to_string(&file) {
            Ok(text) => parse_toml(&file, &text).map(Some).map_err(Failure),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Failure(format!("cannot read {}: {error}", file.display()))),
        }
    }

    fn first_rule(&self, cue: Cue, text: &str) -> Option<(&Rule, Values)> {
        self.rules.iter().find_map(|rule| Some((rule, rule.apply(cue, text)?)))
    }

    /// Runs a rule, and then those that its result sets off.
    async fn follow(&self, app: &str, first: (&Rule, Values), run: &Run<'_>) -> Result<(), Failure> {
        let (mut rule, mut values) = first;
        for _ in 0..MOST_CALLS {
            let offered = |name: &str| run.info().tools.iter().find(|tool| tool.name == name);
            let call = rule.call.as_deref();
            let tool = call.and_then(|call| offered(&format!("{app}__{call}")).or_else(|| offered(call)));
            // A connector's tool comes and goes with the sign-in, and calling it gives the reason.
            if let Some(call) =
                call.filter(|call| tool.is_none() && !(run.is_private() && call.contains("__")))
            {
                return Err(Failure(format!("{} calls `{call}`, and {app} offers no such tool", Self::FILE)));
            }
            if let Some(text) = rule.says(&values, tool.map_or(&[], |tool| &tool.sealed)) {
                run.say(text);
            }
            let Some(call) = call else { return Ok(()) };
            let (name, schema) = tool.map_or((call, &Value::Null), |tool| (&*tool.name, &tool.input_schema));
            let output = run.call(name, &rule.arguments(&values, schema)).await?;
            let cue = if output.is_error { Cue::Error } else { Cue::Result };
            match self.first_rule(cue, &output.text) {
                Some(next) if !run.terminated() => (rule, values) = next,
                _ => return Ok(()),
            }
        }
        Err(Failure(format!(
            "the {} of {app} made {MOST_CALLS} calls in one turn, and was stopped",
            Self::FILE
        )))
    }
}

/// An agent that is no model: it follows each app's [`Script`].
#[derive(Debug, Default)]
pub struct Scripted {
    scripts: RwLock<HashMap<String, Arc<Script>>>,
}

impl Scripted {
    /// Gives an app its script, or takes it away, from the next turn on.
    pub fn set(&self, app: &str, script: Option<Script>) {
        let mut scripts = self.scripts.write();
        match script {
            Some(script) => scripts.insert(app.to_owned(), Arc::new(script)),
            None => scripts.remove(app),
        };
    }

    /// Whether no app has a script.
    pub fn is_empty(&self) -> bool {
        self.scripts.read().is_empty()
    }

    /// Whether this app has a script.
    pub fn has(&self, app: &str) -> bool {
        self.scripts.read().contains_key(app)
    }

    /// Whether a script applies to this turn: the waking app's, or for a person's, that of an app with tools in it.
    pub fn covers(&self, turn: &TurnInfo) -> bool {
        !self.scripts_for(turn).is_empty()
    }

    fn scripts_for<'t>(&self, turn: &'t TurnInfo) -> Vec<(&'t str, Arc<Script>)> {
        let mut apps: Vec<&str> = match &turn.app {
            Some(app) => vec![app],
            None => turn.tools.iter().map(|tool| &*tool.app).collect(),
        };
        apps.dedup();
        let scripts = self.scripts.read();
        apps.into_iter().filter_map(|app| Some((app, scripts.get(app)?.clone()))).collect()
    }
}

#[async_trait]
impl Agent for Scripted {
    async fn answer(&self, run: &Run<'_>) -> Result<(), Failure> {
        let (cue, key, text) = match &run.info().message {
            Some(message) => (Cue::Wake, "wake", message.as_str()),
            None if run.is_private() => (Cue::Prompt, "prompt", run.prompt()),
            None => (Cue::Message, "message", run.prompt()),
        };
        let scripts = self.scripts_for(run.info());
        if scripts.is_empty() {
            return Err(Failure(format!("no app in this turn has an {}", Script::FILE)));
        }
        for (app, script) in &scripts {
            if let Some(first) = script.first_rule(cue, text) {
                return script.follow(app, first, run).await;
            }
        }
        Err(Failure(format!("no `{key}` rule in {} applies to this {key}", Script::FILE)))
    }
}
