//! Says what is wrong with a value, for a model: the chosen action's own faults, and no value (T3, T9).

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use serde_json::Value;

use super::Schema;
use super::meter::Meter;
use super::survey::Bounds;
use crate::contract::error::quoted;

/// Faults that one sentence names.
const FAULTS: usize = 5;
const UNFIT: &str = "the object does not fit the schema";

pub(super) fn explain(schema: &Schema, value: &Value, sealed: &[String]) -> String {
    if !value.is_object() {
        return "a JSON object is needed".into();
    }
    let mut lead = String::new();
    if let Some(tag) = &schema.tag {
        let actions = &schema.portable["properties"][tag]["enum"];
        if !actions.as_array().is_some_and(|actions| actions.contains(&value[tag])) {
            return format!("{} must be one of {}", quoted(tag), cut(actions.to_string()));
        }
        // The action's own faults would tell which it is.
        if sealed.contains(tag) {
            return format!("{UNFIT}: check the fields that the chosen {} requires", quoted(tag));
        }
        lead = format!("for {tag} {}, ", value[tag]);
    }
    // Every error holds its path, so long names and deep values are not followed.
    let meter = Meter::new(Bounds { depth: schema.bounds.depth.min(16), ..schema.bounds });
    if has_long_name(value, 16) {
        return UNFIT.into();
    }
    let errors: Vec<_> = schema.validator.iter_errors(meter.watch(value)).collect();
    let mut faults = Faults { tag: schema.tag.as_deref(), sealed, found: Vec::new() };
    if meter.overrun().is_none() {
        faults.add(&errors);
    }
    if faults.found.is_empty() { lead + UNFIT } else { lead + &faults.found.join("; ") }
}

fn has_long_name(value: &Value, depth: usize) -> bool {
    let inside = |inner| depth > 0 && has_long_name(inner, depth - 1);
    match value {
        Value::Object(members) => members.iter().any(|(name, inner)| name.len() > 1024 || inside(inner)),
        Value::Array(items) => items.iter().any(inside),
        _ => false,
    }
}

struct Faults<'a> {
    tag: Option<&'a str>,
    sealed: &'a [String],
    found: Vec<String>,
}

impl Faults<'_> {
    fn add(&mut self, errors: &[ValidationError<'_>]) {
        for error in errors {
            if self.found.len() == FAULTS {
                return;
            }
            let path = segments(error);
            let sealed = path.first().filter(|name| self.sealed.contains(name));
            if let Kind::AnyOf { context } | Kind::OneOfNotValid { context } = error.kind()
                && let Some(branch) = self.chosen(context, path.len(), sealed.is_some())
            {
                self.add(branch);
                continue;
            }
            let fault = match sealed {
                Some(name) if path.len() > 1 => {
                    describe(error, &format!("a value in {}", quoted(name)), true)
                }
                Some(name) => describe(error, &quoted(name), true),
                None if path.is_empty() => describe(error, "the object", false),
                None => describe(error, &quoted(&path.join(".")), false),
            };
            if !self.found.contains(&fault) {
                self.found.push(fault);
            }
        }
    }

    /// The errors of the branch that the value was meant for: one whose type and tag it has.
    fn chosen<'e>(
        &self,
        branches: &'e [Vec<ValidationError<'static>>],
        depth: usize,
        sealed: bool,
    ) -> Option<&'e [ValidationError<'static>]> {
        let meant = || branches.iter().filter(|errors| !self.is_other(errors, depth, !sealed));
        // Which of several branches a sealed value comes nearest to would say something of it.
        let nearest = meant().min_by_key(|errors| errors.len()).filter(|_| !sealed || meant().count() == 1);
        nearest.map(Vec::as_slice)
    }

    fn is_other(&self, errors: &[ValidationError<'_>], depth: usize, by_tag: bool) -> bool {
        errors.iter().any(|error| {
            let path = segments(error);
            let is_tag = by_tag
                && path.len() == depth + 1
                && match self.tag {
                    Some(tag) if depth == 0 => path[0] == tag,
                    _ => matches!(error.kind(), Kind::Constant { .. }),
                };
            match error.kind() {
                Kind::AnyOf { context } | Kind::OneOfNotValid { context } if path.len() == depth => {
                    context.iter().all(|errors| self.is_other(errors, depth, by_tag))
                }
                Kind::Type { .. } | Kind::Constant { .. } if path.len() == depth => true,
                _ => is_tag,
            }
        })
    }
}

fn segments(error: &ValidationError<'_>) -> Vec<String> {
    let pointer = error.instance_path().as_str();
    pointer.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~")).collect()
}

fn describe(error: &ValidationError<'_>, subject: &str, sealed: bool) -> String {
    cut(match error.kind() {
        Kind::Required { property } => format!("{subject} lacks the required {property}"),
        Kind::Enum { options } => format!("{subject} must be one of {options}"),
        Kind::Constant { expected_value } => format!("{subject} must be {expected_value}"),
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } if !sealed => {
            let names: Vec<_> = unexpected.iter().take(FAULTS).map(|name| quoted(name)).collect();
            format!("{subject} takes no {}", names.join(" or "))
        }
        Kind::AdditionalProperties { .. }
        | Kind::UnevaluatedProperties { .. }
        | Kind::PropertyNames { .. } => {
            format!("{subject} has a property that its schema does not allow")
        }
        Kind::AdditionalItems { .. } | Kind::UnevaluatedItems { .. } => {
            format!("{subject} has too many items")
        }
        Kind::FalseSchema => format!("{subject} is not allowed"),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            let firsts = context.iter().filter_map(|errors| errors.first());
            let own = firsts.filter(|first| first.instance_path() == error.instance_path());
            let forms: Vec<_> = own.take(FAULTS).map(|first| describe(first, "it", sealed)).collect();
            let forms = if forms.is_empty() { String::new() } else { format!(" ({})", forms.join(", or ")) };
            format!("{subject} has none of its allowed forms{forms}")
        }
        Kind::BacktrackLimitExceeded { .. } => {
            format!("{subject} takes too long to match against its pattern")
        }
        _ => error.masked_with(subject).to_string(),
    })
}

/// Cuts a sentence that a large schema has made too long to read.
pub(super) fn cut(mut text: String) -> String {
    if text.len() > 600 {
        text.truncate(text.floor_char_boundary(600));
        text.push('…');
    }
    text
}
