//! What the targets in `fuzz/` need beyond the public API.

use serde_json::Value;

use crate::contract::{schema, sealing};

/// A tool's compiled schema.
pub struct Schema(schema::Schema);

impl Schema {
    /// Checks and compiles a schema (T1).
    pub fn compile(text: &str) -> Result<Self, String> {
        schema::Schema::compile(text).map(Self)
    }

    /// The form that a model is shown (T3).
    pub fn portable(&self) -> &Value {
        self.0.portable()
    }

    /// Validates arguments against the original (T3).
    pub fn validate(&self, arguments: &Value, sealed: &[String]) -> Result<(), String> {
        self.0.validate(arguments, sealed)
    }
}

/// The arguments as a transcript may show them (T9).
pub fn shown(arguments: &Value, tool: Option<(&Schema, &[String])>) -> Value {
    sealing::shown(arguments, tool.map(|(schema, sealed)| (&schema.0, sealed)))
}
