//! Flattens a union of objects into the one object that a model is shown (T3).

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::inline::{Keywords, add_new, allows, any_of, merge};

pub(super) const NO_OBJECT: &str = "it must describe an object, or a union of objects";

/// The portable schema, and the tag of its actions if it has one.
pub(super) fn flatten(mut schema: Keywords) -> Result<(Value, Option<String>), String> {
    let definitions = schema.shift_remove("$defs");
    let unions = take_unions(&mut schema);
    let mut typed = is_typed(&schema)?;
    schema.shift_remove("enum");
    let mut out = Keywords::from_iter([("type".into(), "object".into())]);
    merge(&mut out, schema);
    out.entry("properties").or_insert(json!({}));

    let mut tag = None;
    for union in unions {
        let mut actions = Vec::new();
        let mut budget = 1 << 20;
        for branch in union {
            gather(branch, typed, &mut actions, &mut budget)?;
        }
        typed = true;
        tag = tag.or(join(&mut out, &actions));
    }
    out.extend(definitions.map(|definitions| ("$defs".into(), definitions)));
    Ok((out.into(), tag))
}

/// Whether the schema says that it is for objects. One that rules them out is refused.
fn is_typed(schema: &Keywords) -> Result<bool, String> {
    allows(schema, "object").map_or(Ok(false), |objects| objects.then_some(true).ok_or(NO_OBJECT.into()))
}

/// Removes the schema's unions, each a list of branches.
fn take_unions(schema: &mut Keywords) -> Vec<Vec<Value>> {
    let mut unions: Vec<_> = schema.shift_remove("anyOf").into_iter().collect();
    if let Some(Value::Array(others)) = schema.shift_remove("allOf") {
        unions.extend(others.into_iter().map(|mut other| other["anyOf"].take()));
    }
    unions.into_iter().filter_map(|union| serde_json::from_value(union).ok()).collect()
}

/// Adds the actions of a branch: itself, or those of the unions in it, each with what they share.
fn gather(branch: Value, typed: bool, actions: &mut Vec<Value>, budget: &mut usize) -> Result<(), String> {
    let Value::Object(mut shared) = branch else { return Ok(()) };
    let typed = match is_typed(&shared) {
        Err(_) if typed => return Ok(()),
        own => own? || typed,
    };
    let inner: Vec<_> = take_unions(&mut shared).into_iter().flatten().collect();
    if inner.is_empty() {
        actions.push(shared.into());
        return Ok(());
    }
    let size = json!(shared).to_string().len() * inner.len();
    *budget = budget.checked_sub(size).ok_or("it grows past 1 MiB once its unions are flattened")?;
    for mut branch in inner {
        if let Value::Object(branch) = &mut branch {
            merge(branch, shared.clone());
        }
        gather(branch, typed, actions, budget)?;
    }
    Ok(())
}

fn properties(action: &Value) -> impl Iterator<Item = (&String, &Value)> {
    action["properties"].as_object().into_iter().flatten()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The property that every action fixes, and not all alike. One with a single value in each is preferred.
fn find_tag(actions: &[Value]) -> Option<&String> {
    let values = |name| actions.iter().map(move |action| list(&action["properties"][name]["enum"]));
    properties(actions.first()?)
        .map(|(name, _)| name)
        .filter(|name| values(*name).all(|own| !own.is_empty()))
        .filter(|name| actions.len() == 1 || values(*name).zip(values(*name).skip(1)).any(|(a, b)| a != b))
        .min_by_key(|name| values(*name).map(<[_]>::len).sum::<usize>())
}

/// Adds the actions' properties to the object, and says in its description what each requires.
fn join(out: &mut Keywords, actions: &[Value]) -> Option<String> {
    let tag = find_tag(actions);
    let mut variants = Map::new();
    let mut requiring: HashMap<&Value, usize> = HashMap::default();
    for action in actions {
        for (name, property) in properties(action) {
            if let Value::Array(known) = variants.entry(name).or_insert(json!([])) {
                known.push(property.clone());
            }
        }
        list(&action["required"]).iter().for_each(|name| *requiring.entry(name).or_default() += 1);
    }
    let mut joined: Keywords =
        variants.into_iter().map(|(name, variants)| (name, join_property(list(&variants)))).collect();
    let mut required = actions.first().map_or(&[][..], |first| list(&first["required"])).to_vec();
    required.retain(|name| requiring[name] == actions.len());

    let mut lines = Vec::new();
    let (mut tags, mut meanings) = (Vec::new(), Vec::new());
    for action in actions {
        let fields = list(&action["required"]).iter().filter_map(Value::as_str);
        let fields: Vec<_> = fields.filter(|name| Some(*name) != tag.map(String::as_str)).collect();
        let fields = if fields.is_empty() { "nothing else".into() } else { fields.join(", ") };
        let Some(tag) = tag else {
            lines.push(format!("One form requires: {fields}."));
            continue;
        };
        let own = &action["properties"][tag];
        tags.extend_from_slice(list(&own["enum"]));
        let names = list(&own["enum"]).iter().map(Value::to_string).collect::<Vec<_>>().join(" or ");
        lines.push(format!("{tag} {names} requires: {fields}."));
        if let Some(meaning) = action["description"].as_str().or(own["description"].as_str()) {
            meanings.push(format!("{names}: {meaning}"));
        }
    }
    if let Some(tag) = tag {
        let mut values = Vec::new();
        add_new(&mut values, tags);
        let mut property = json!({});
        if values.iter().all(Value::is_string) {
            property["type"] = "string".into();
        }
        property["enum"] = values.into();
        if !meanings.is_empty() {
            property["description"] = meanings.join("\n").into();
        }
        joined.insert(tag.clone(), property);
        // A tag with a default is optional to its generator, yet nothing else chooses the action.
        add_new(&mut required, [tag.as_str().into()]);
    }

    let mut part = Keywords::from_iter([("properties".into(), joined.into())]);
    if !required.is_empty() {
        part.insert("required".into(), required.into());
    }
    merge(out, part);
    let described = out.get("description").and_then(Value::as_str).map(str::to_owned);
    out.insert(
        "description".into(),
        described.into_iter().chain(lines).collect::<Vec<_>>().join("\n").into(),
    );
    tag.cloned()
}

/// One schema for a property that several actions have. Those that differ only in wording count as one.
fn join_property(variants: &[Value]) -> Value {
    if let [only] = variants {
        return only.clone();
    }
    let mut descriptions = Vec::new();
    add_new(&mut descriptions, variants.iter().filter_map(|variant| variant.get("description").cloned()));
    let mut joined = any_of(variants.iter().filter_map(Value::as_object).map(|variant| {
        let mut bare = variant.clone();
        bare.retain(|keyword, _| keyword != "title" && keyword != "description");
        bare.into()
    }));
    if !descriptions.is_empty() {
        joined["description"] =
            descriptions.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n").into();
    }
    joined
}
