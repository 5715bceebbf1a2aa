//! Registering tools (T1), and the union of an app's tools over its scopes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value};

use super::error::{Code, Error, Result, quoted};
use super::ids::{self, Id};
use super::limits::{Limits, within};
use super::schema::Schema;

/// A tool as a model sees it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "http", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolInfo {
    /// `<app id>__<tool>`.
    pub name: String,
    /// The app that it belongs to.
    pub app: Id,
    /// What it does, for the model.
    pub description: String,
    /// The portable schema of its arguments: one object, which every model provider accepts.
    pub input_schema: Value,
    /// The schema of its structured result.
    pub output_schema: Option<Value>,
    /// The arguments that the chat never shows.
    pub sealed: Vec<String>,
    /// MCP's tool annotations, such as `readOnlyHint`.
    pub annotations: Option<Value>,
}

/// A tool as a guest's `load` returns it.
#[derive(Clone, PartialEq)]
pub(crate) struct Declaration {
    pub name: String,
    pub description: String,
    pub input_schema: String,
    pub output_schema: Option<String>,
    pub sealed: Vec<String>,
    pub annotations: Option<String>,
}

/// A tool whose declaration has passed T1.
pub(crate) struct Tool {
    declared: Declaration,
    pub info: Arc<ToolInfo>,
    pub input: Schema,
    pub output: Option<Schema>,
}

impl Tool {
    /// Its own name, without the app's.
    pub fn name(&self) -> &str {
        &self.declared.name
    }

    fn register(app: &Id, declared: &Declaration, limits: &Limits) -> Result<Self, String> {
        let Declaration { name, description, input_schema, output_schema, sealed, annotations } = declared;
        if !ids::is_name(name) {
            return Err("a name must match [A-Za-z_][A-Za-z0-9_-]{0,31}".into());
        }
        let texts = [description, input_schema].into_iter().chain(output_schema).chain(annotations);
        let size = texts.chain(sealed).map(String::len).sum();
        within("its declaration", size, "tool-size", limits.tool_size).map_err(|error| error.detail)?;
        let input = Schema::compile(input_schema).map_err(|cause| format!("its input schema: {cause}"))?;
        let output = output_schema.as_deref().map(Schema::compile).transpose();
        let output = output.map_err(|cause| format!("its output schema: {cause}"))?;
        if let Some(name) = sealed.iter().find(|name| !input.has_property(name)) {
            return Err(format!("the sealed name {} is no property of its input schema", quoted(name)));
        }
        let annotations = annotations.as_deref().map(serde_json::from_str::<Map<_, _>>).transpose();
        let annotations =
            annotations.map_err(|cause| format!("its annotations are no JSON object: {cause}"))?;
        let info = ToolInfo {
            name: ids::qualified(app, name),
            app: app.clone(),
            description: description.clone(),
            input_schema: input.portable().clone(),
            output_schema: output.as_ref().map(|schema| schema.original().clone()),
            sealed: sealed.clone(),
            annotations: annotations.map(Value::Object),
        };
        Ok(Self { declared: declared.clone(), info: Arc::new(info), input, output })
    }
}

/// The tools of an app's latest loads, and the scopes of those loads.
#[derive(Clone, Default)]
pub(crate) struct Toolset {
    /// Each scope, with its place in the order of loading.
    scopes: BTreeMap<Id, usize>,
    tools: Vec<Arc<Tool>>,
}

impl Toolset {
    /// Adds the tools that `load(scope)` declared. One that `known` has, word for word, is not compiled again.
    pub async fn add(
        &mut self,
        app: &Id,
        scope: &Id,
        declarations: &[Declaration],
        known: &Self,
        limits: &Limits,
    ) -> Result<()> {
        for (index, declared) in declarations.iter().enumerate() {
            let failed = |cause: &str| {
                let tool = quoted(&declared.name);
                Error::new(Code::LoadFailed, format!("{app} cannot register the tool {tool}: {cause}"))
            };
            if declarations[..index].iter().any(|earlier| earlier.name == declared.name) {
                return Err(failed("the same load declares it twice"));
            }
            let place = self.tools.iter().position(|tool| tool.name() == declared.name);
            if place.is_none() && self.tools.len() >= limits.tools {
                return Err(failed(&format!("the limit `tools` is {}", limits.tools)));
            }
            let tool = match self.tools.iter().chain(&known.tools).find(|tool| tool.declared == *declared) {
                Some(tool) => tool.clone(),
                None => {
                    // Compiling schemas is the guest's work, so it shares the thread as the guest does.
                    if index > 0 {
                        tokio::task::yield_now().await;
                    }
                    Arc::new(Tool::register(app, declared, limits).map_err(|cause| failed(&cause))?)
                }
            };
            match place {
                Some(place) => self.tools[place] = tool,
                None => self.tools.push(tool),
            }
        }
        let place = self.scopes.len();
        self.scopes.entry(scope.clone()).or_insert(place);
        Ok(())
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name() == name)
    }

    pub fn infos(&self) -> impl Iterator<Item = &Arc<ToolInfo>> {
        self.tools.iter().map(|tool| &tool.info)
    }

    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes.contains_key(scope)
    }

    /// The scopes, in the order of their loading.
    pub fn scopes(&self) -> Vec<Id> {
        let mut scopes: Vec<_> = self.scopes.keys().cloned().collect();
        scopes.sort_by_key(|scope| self.scopes[scope]);
        scopes
    }
}
