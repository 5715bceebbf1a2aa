//! A tool's schema: what T1 asks of it, and T3's portable form and validation.
//!
//! Schemas come from strangers. [`survey`] refuses those whose cost has no bound, and [`meter`] bounds
//! the cost that depends on the arguments too.

mod explain;
mod inline;
mod meter;
mod patterns;
mod portable;
mod survey;
#[cfg(test)]
mod tests;

use std::{fmt, thread};

use jsonschema::{PatternOptions, Validator};
use serde_json::Value;

use self::meter::{Meter, Metered, Overrun};
use self::survey::Bounds;

/// A checked and compiled JSON Schema for an object.
pub(crate) struct Schema {
    original: Value,
    portable: Value,
    /// The property that chooses the action, where the schema is a union that has one.
    tag: Option<String>,
    validator: Validator<Metered>,
    bounds: Bounds,
}

impl Schema {
    /// Checks and compiles a schema. The error is the cause, as a clause about "it".
    pub(crate) fn compile(text: &str) -> Result<Schema, String> {
        let original: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| format!("it is not JSON: {cause}"))?;
        let survey = survey::survey(&original)?;
        let validator = with_stack(survey.levels, || build(&original))?;
        let (portable, tag) = portable::flatten(inline::inline(&original, &survey)?)?;
        let bounds = survey.bounds;
        Ok(Schema { original, portable, tag, validator, bounds })
    }

    /// The form that a model is shown.
    pub(crate) fn portable(&self) -> &Value {
        &self.portable
    }

    /// The schema as the app wrote it.
    pub(crate) fn original(&self) -> &Value {
        &self.original
    }

    /// Whether the portable schema has this property.
    pub(crate) fn has_property(&self, name: &str) -> bool {
        self.portable["properties"].get(name).is_some()
    }

    /// Whether the value is valid, and a few milliseconds at most were enough to tell. For any other,
    /// ask [`Schema::validate`] where it may block.
    pub(crate) fn is_plainly_valid(&self, value: &Value) -> bool {
        let bounds = Bounds { text: self.bounds.text / 256, time: self.bounds.time / 1000, ..self.bounds };
        matches!(self.fits(value, bounds), Ok(true))
    }

    /// Validates against the original, which can take a second or two. The error is a clause that a model
    /// can act on. It holds no value at all, and no key from inside a sealed one.
    pub(crate) fn validate(&self, value: &Value, sealed: &[String]) -> Result<(), String> {
        match self.fits(value, self.bounds).map_err(|overrun| overrun.to_string())? {
            true => Ok(()),
            false => Err(explain::explain(self, value, sealed)),
        }
    }

    fn fits(&self, value: &Value, bounds: Bounds) -> Result<bool, Overrun> {
        let meter = Meter::new(bounds);
        let valid = value.is_object() && self.validator.is_valid(meter.watch(value));
        meter.overrun().map_or(Ok(valid), Err)
    }
}

fn build(schema: &Value) -> Result<Validator<Metered>, String> {
    jsonschema::options_for::<Metered>()
        .offline()
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(patterns::BACKTRACKS))
        .build(schema)
        .map_err(|cause| {
            let at = cause.instance_path();
            format!("it is not valid JSON Schema: at #{at}, {}", explain::cut(cause.to_string()))
        })
}

/// Compiling takes up to 30 KiB of stack a level, so a deep schema gets a thread with room for it.
fn with_stack<T: Send>(
    levels: usize,
    compile: impl FnOnce() -> Result<T, String> + Send,
) -> Result<T, String> {
    if levels <= 32 {
        return compile();
    }
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(32 << 20).spawn_scoped(scope, compile);
        let thread = thread.map_err(|cause| format!("no thread is free to compile it: {cause}"))?;
        thread.join().unwrap_or_else(|_| Err("compiling it failed".into()))
    })
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.original).finish()
    }
}
