//! Walks a schema before it is compiled: resolves its `$ref`s, and refuses what would cost without bound.

use std::collections::{HashMap, HashSet};
use std::ptr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::patterns::Patterns;
use crate::contract::error::{grouped, quoted};

/// Subschemas written inside each other.
const NESTING: usize = 32;
/// `$ref`s and combinators that follow each other on one value.
const CHAIN: usize = 24;
/// Subschemas that apply to one value, and that count summed over all subschemas.
const FAN_OUT: usize = 2_000;
const TOTAL_FAN_OUT: usize = 100_000;
/// Subschemas that validation may have on its stack.
const STACK: usize = 384;
/// How long one validation may take.
const TIME: Duration = Duration::from_secs(1);

/// What a keyword's value holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// A subschema, or a list of them.
    Schemas,
    /// Subschemas by name.
    Named,
}

/// What a keyword holds, and whether that applies to the same value as the schema around it.
fn applicator(keyword: &str) -> Option<(Holds, bool)> {
    match keyword {
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" => Some((Holds::Schemas, true)),
        "dependentSchemas" | "dependencies" => Some((Holds::Named, true)),
        "properties" | "patternProperties" => Some((Holds::Named, false)),
        "items"
        | "prefixItems"
        | "additionalItems"
        | "unevaluatedItems"
        | "contains"
        | "propertyNames"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "contentSchema" => Some((Holds::Schemas, false)),
        _ => None,
    }
}

/// What values a schema can validate in bounded time and stack.
#[derive(Debug, Clone, Copy)]
pub(super) struct Bounds {
    pub depth: usize,
    /// The longest text, in bytes, that its patterns may be run on.
    pub text: usize,
    pub time: Duration,
}

pub(super) struct Survey<'a> {
    /// Where each `$ref` leads.
    pub targets: HashMap<&'a str, &'a Value>,
    pub bounds: Bounds,
    /// How many subschemas the compiler may have on its stack, at most.
    pub levels: usize,
}

pub(super) fn survey(root: &Value) -> Result<Survey<'_>, String> {
    if !root.is_object() {
        return Err(super::portable::NO_OBJECT.into());
    }
    let draft4 = root["$schema"].as_str().is_some_and(|draft| draft.contains("draft-04"));
    let mut walk = Walk {
        root,
        id_keyword: if draft4 { "id" } else { "$id" },
        anchors: HashMap::default(),
        rebased: false,
        targets: HashMap::default(),
        costs: HashMap::default(),
        open: HashSet::default(),
        waiting: vec![root],
        patterns: Patterns::default(),
        total: 0,
        nesting: 0,
    };
    walk.scan(root, 0)?;
    let mut chain = 1;
    while let Some(schema) = walk.waiting.pop() {
        chain = chain.max(walk.cost(schema)?.chain);
    }
    let bounds = Bounds { depth: (STACK / chain).min(128), text: walk.patterns.longest_text()?, time: TIME };
    Ok(Survey { levels: walk.nesting * (1 + walk.targets.len()), targets: walk.targets, bounds })
}

/// The cost of applying a subschema to one value, without looking inside that value.
#[derive(Clone, Copy)]
struct Cost {
    fan_out: usize,
    chain: usize,
}

struct Walk<'a> {
    root: &'a Value,
    id_keyword: &'static str,
    /// `None` where a name is declared twice.
    anchors: HashMap<&'a str, Option<&'a Value>>,
    /// An inner `$id` changes what the `$ref`s below it mean.
    rebased: bool,
    targets: HashMap<&'a str, &'a Value>,
    costs: HashMap<*const Value, Cost>,
    open: HashSet<*const Value>,
    waiting: Vec<&'a Value>,
    patterns: Patterns,
    total: usize,
    nesting: usize,
}

impl<'a> Walk<'a> {
    /// Looks at all of the JSON, since a `$ref` can make a schema of any part.
    fn scan(&mut self, value: &'a Value, depth: usize) -> Result<(), String> {
        self.nesting = self.nesting.max(depth);
        if depth > NESTING {
            return Err(format!("it nests subschemas more than {NESTING} levels deep: move some to `$defs`"));
        }
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.scan(item, depth)),
            Value::Object(members) => {
                let id = value[self.id_keyword].as_str();
                self.rebased |= !ptr::eq(value, self.root) && id.is_some_and(|id| !id.starts_with('#'));
                let anchors = [value["$anchor"].as_str(), value["$dynamicAnchor"].as_str()];
                for name in anchors.into_iter().flatten().chain(id.and_then(|id| id.strip_prefix('#'))) {
                    self.anchors.entry(name).and_modify(|twice| *twice = None).or_insert(Some(value));
                }
                let below = |name| depth + usize::from(applicator(name).is_some());
                members.iter().try_for_each(|(name, member)| self.scan(member, below(name)))
            }
            _ => Ok(()),
        }
    }

    fn resolve(&mut self, reference: &'a str) -> Result<&'a Value, String> {
        let (document, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let refused = |cause: &str| format!("its `$ref` {} {cause}", quoted(reference));
        if self.rebased {
            return Err(refused("is ambiguous beside an inner `$id`: refer to \"#/$defs/NAME\" instead"));
        }
        if !document.is_empty() && self.root[self.id_keyword] != document {
            return Err(refused("leads outside the schema, and is never fetched"));
        }
        let fragment = percent_decode_str(fragment).decode_utf8_lossy();
        let target = self.root.pointer(&fragment).or_else(|| *self.anchors.get(&*fragment)?);
        let target = target.ok_or_else(|| refused("leads to no one place in the schema"))?;
        self.targets.insert(reference, target);
        Ok(target)
    }

    fn cost(&mut self, schema: &'a Value) -> Result<Cost, String> {
        let mut cost = Cost { fan_out: 1, chain: 1 };
        let Value::Object(keywords) = schema else { return Ok(cost) };
        if let Some(known) = self.costs.get(&ptr::from_ref(schema)) {
            return Ok(*known);
        }
        if !self.open.insert(schema) {
            return Err("its `$ref`s form a loop that never reaches a property or an item".into());
        }
        let too_long = || format!("it chains more than {CHAIN} `$ref`s and combinators on one value");
        if self.open.len() > CHAIN {
            return Err(too_long());
        }
        let mut applied = Vec::new();
        for (keyword, value) in keywords {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => applied.push(self.resolve(reference)?),
                ("$dynamicRef" | "$recursiveRef", _) => {
                    return Err(format!("it has a `{keyword}`, which no model can follow: use `$ref`"));
                }
                ("pattern", Value::String(pattern)) => self.patterns.add([pattern]),
                ("patternProperties", Value::Object(named)) => self.patterns.add(named.keys()),
                // Each error of a `not` holds a copy of it.
                ("not", _) => cost.fan_out += value.to_string().len() / 64,
                _ => {}
            }
            let Some((holds, in_place)) = applicator(keyword) else { continue };
            let into = if in_place { &mut applied } else { &mut self.waiting };
            match (holds, value) {
                (Holds::Named, Value::Object(named)) => into.extend(named.values()),
                (_, Value::Array(list)) => into.extend(list),
                _ => into.push(value),
            }
        }
        for inner in applied {
            let inner = self.cost(inner)?;
            cost = Cost { fan_out: cost.fan_out + inner.fan_out, chain: cost.chain.max(inner.chain + 1) };
        }
        self.total += cost.fan_out;
        if cost.chain > CHAIN {
            return Err(too_long());
        }
        if cost.fan_out > FAN_OUT || self.total > TOTAL_FAN_OUT {
            let (one, all) = (grouped(FAN_OUT), grouped(TOTAL_FAN_OUT));
            return Err(format!("it expands to more than {one} subschemas for one value, or {all} in all"));
        }
        self.open.remove(&ptr::from_ref(schema));
        self.costs.insert(schema, cost);
        Ok(cost)
    }
}
