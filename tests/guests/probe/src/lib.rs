//! A guest that runs a program of host calls from any export, and reports each result. See the README.

mod files;
mod granted;
mod host;
mod program;
mod system;
mod text;

use exports::wakehost::host::backend::{Caller, Guest, Notice, Request, Response, Tool, ToolResult};
use program::Call;
use serde_json::{Value, json};

wit_bindgen::generate!({ path: "../../../wit", world: "mini-app" });

struct Probe;

export!(Probe);

impl Guest for Probe {
    fn load(scope: String) -> Result<Vec<Tool>, String> {
        let call = Call::from_setting(json!({ "export": "load", "subject": scope }))?;
        let usual = || (1..=8).map(|n| program::Registration::named(format!("t{n}"))).collect();
        Ok(call.tools.unwrap_or_else(usual).into_iter().map(Tool::from).collect())
    }

    fn route(caller: Caller, request: Request) -> Result<Response, String> {
        let Request { method, path, query, headers, body } = request;
        let ok = |body| Response { status: 200, headers: Vec::new(), body };
        let steps = match path.as_str() {
            "/echo" => return Ok(ok(body)),
            "/length" => return Ok(ok(body.len().to_string().into())),
            _ if body.is_empty() => Vec::new(),
            _ => program::parse(&body)?,
        };
        let about = json!({
            "export": "route", "subject": path, "caller": describe(caller),
            "method": method, "query": query, "headers": headers,
        });
        let call = Call::run(about, &steps)?;
        let reply = call.response.unwrap_or_default();
        let body = reply.body.map_or_else(|| Value::from(call.results).to_string(), String::from);
        Ok(Response { status: reply.status.unwrap_or(200), headers: reply.headers, body: body.into() })
    }

    fn call_tool(caller: Caller, name: String, input: String) -> Result<ToolResult, String> {
        let arguments: Value = program::parse(input.as_bytes())?;
        let steps = arguments["program"].as_array().map_or(&[][..], Vec::as_slice);
        let about =
            json!({ "export": "tool", "subject": name, "caller": describe(caller), "input": arguments });
        let call = Call::run(about, steps)?;
        Ok(call.answer.unwrap_or_default().into_result(call.results))
    }

    fn poll_monitor(name: String) -> Result<Vec<String>, String> {
        Ok(Call::from_setting(json!({ "export": "poll", "subject": name }))?.lines)
    }

    fn notify(notice: Notice) -> Result<(), String> {
        let ignored = wakehost::host::settings::get("ignored").unwrap_or("[]".into());
        if program::parse::<Vec<String>>(ignored.as_bytes())?.contains(&notice.kind) {
            return Ok(());
        }
        let data: Value = program::parse(notice.data.as_bytes())?;
        let about = json!({
            "export": "notice", "subject": notice.kind,
            "user": notice.user_id, "session": notice.session_id, "data": data,
        });
        Call::from_setting(about).map(drop)
    }
}

fn describe(caller: Caller) -> Value {
    let Caller { user_id, session_id, scope, delivery } = caller;
    json!({ "user": user_id, "session": session_id, "scope": scope, "delivery": delivery })
}

/// What a step reports where the host said no.
fn refusal(code: &str, detail: impl ToString) -> Value {
    json!({ "error": code, "detail": detail.to_string() })
}
