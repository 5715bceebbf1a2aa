//! Short ways to write the probe's steps.

use serde_json::{Value, json};

/// A step that takes nothing.
pub fn op(name: &str) -> Value {
    json!({ "op": name })
}

/// A text, so many times over.
pub fn times(text: &str, times: usize) -> Value {
    json!({ "text": text, "times": times })
}

/// The step, with these fields added or replaced.
pub fn with(mut step: Value, fields: Value) -> Value {
    step.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    step
}

/// A wake of `chat-1`, which `t1` answers.
pub fn wake(message: &str) -> Value {
    wake_in("user-1", "chat-1", message)
}

pub fn wake_in(user: &str, session: &str, message: &str) -> Value {
    json!({ "op": "wake", "user": user, "session": session, "message": message, "tools": ["t1"] })
}

pub fn keyed(key: &str, message: &str) -> Value {
    with(wake(message), json!({ "key": key }))
}

pub fn withdraw(delivered: &Value) -> Value {
    json!({ "op": "withdraw", "id": delivered["id"].as_str().unwrap() })
}

/// Arms the monitor `watch`.
pub fn arm(user: &str, session: &str) -> Value {
    json!({ "op": "arm", "user": user, "session": session, "monitor": "watch" })
}

pub fn disarm(user: &str, session: &str) -> Value {
    with(arm(user, session), op("disarm"))
}

pub fn set(key: impl Into<Value>, value: impl Into<Value>) -> Value {
    json!({ "op": "set", "key": key.into(), "value": value.into() })
}

pub fn get(key: &str) -> Value {
    json!({ "op": "get", "key": key })
}

pub fn delete(key: &str) -> Value {
    json!({ "op": "delete", "key": key })
}

pub fn increment(key: &str) -> Value {
    json!({ "op": "increment", "key": key })
}

/// An event called `note`, for everyone.
pub fn publish(data: impl Into<Value>) -> Value {
    json!({ "op": "publish", "name": "note", "data": data.into() })
}

pub fn log(message: impl Into<Value>) -> Value {
    json!({ "op": "log", "message": message.into() })
}

pub fn write(file: &str, data: impl Into<Value>) -> Value {
    json!({ "op": "write", "file": file, "data": data.into() })
}

pub fn read(file: &str) -> Value {
    json!({ "op": "read", "file": file })
}

pub fn pause(name: &str) -> Value {
    json!({ "op": "pause", "name": name })
}

pub fn repeat(times: usize, step: Value) -> Value {
    json!({ "op": "repeat", "times": times, "steps": [step] })
}

pub fn when(subject: &str, step: Value) -> Value {
    json!({ "op": "when", "subject": subject, "steps": [step] })
}

/// Runs the step only the first so many times.
pub fn at_first(times: usize, step: Value) -> Value {
    json!({ "op": "at-first", "name": "at-first", "times": times, "steps": [step] })
}

/// Registers tools that take any object.
pub fn register(names: &[&str]) -> Value {
    json!({ "op": "register", "tools": names.iter().map(|name| json!({ "name": name })).collect::<Value>() })
}

pub fn register_one(tool: Value) -> Value {
    json!({ "op": "register", "tools": [tool] })
}

pub fn lines(lines: Value) -> Value {
    json!({ "op": "lines", "lines": lines })
}

/// A wake's outcome in a word or two: `delivered`, `joined`, `missed`, or such as `refused bad_key`.
pub fn outcome(result: &Value) -> String {
    match (result["outcome"].as_str().unwrap(), result["code"].as_str()) {
        _ if result["joined"] == true => "joined".into(),
        (outcome, Some(code)) => format!("{outcome} {code}"),
        (outcome, None) => outcome.into(),
    }
}

pub fn outcomes(results: &Value) -> Vec<String> {
    results.as_array().unwrap().iter().map(outcome).collect()
}
