//! The app that a guest in every language is, in Rust.

mod reach;
mod sdk;

use std::fs;
use std::path::Path;

use wakehost_guest::prelude::*;

app!(reach::extend(sdk::extend(suite())));

fn suite() -> App {
    App::new()
        .post("/echo", |_, request| {
            let probe = request.header("x-probe").unwrap_or_default();
            Ok((201, format!("{}|{probe}|{}", request.query, request.text()?)))
        })
        .get("/caller", |ctx, _| {
            Ok(format!("{}|{}|{}", ctx.user_id, ctx.session_id.as_deref().unwrap_or_default(), ctx.scope))
        })
        .put("/value", |ctx, request| ctx.host.store.set_bytes(&request.query, &request.body))
        .get("/value", |ctx, request| found(ctx.host.store.get_bytes(&request.query)?))
        .delete("/value", |ctx, request| ctx.host.store.delete(&request.query))
        .get("/values", |ctx, request| values(ctx, &request.query))
        .put("/file", |_, request| Ok(fs::write(Path::new(DATA_DIR).join(request.query), request.body)?))
        .get("/file", |_, request| found(fs::read(Path::new(DATA_DIR).join(request.query)).ok()))
        .post("/publish", |ctx, _| publish(ctx))
        .post("/wake", |ctx, request| Ok(wake(ctx, request.text()?, &request.query)))
        .post("/arm", |ctx, _| ctx.host.monitors.arm(&ctx.target("inbox")?).and_then(|()| armed(ctx)))
        .post("/disarm", |ctx, _| ctx.host.monitors.disarm(&ctx.target("inbox")?).and_then(|()| armed(ctx)))
        .get("/setting", |ctx, _| Ok(ctx.host.setting("greeting").unwrap_or("unset".into())))
        .get("/chats", |ctx, _| Ok(code(ctx.host.transcripts.chats(&ctx.user_id))))
        .post("/log", |ctx, request| {
            ctx.host.log.info(format_args!("logged {}", request.text()?));
            println!("printed {}", request.text()?);
            Ok(())
        })
        .get("/random", |_, _| Ok(getrandom::u64().map_err(|error| error.to_string())?.to_string()))
        .post("/fault", |ctx, _| ctx.host.store.set_bytes("fault", b"x").map(|()| explode()))
        .post("/soak", soak)
        .tool_with(Tool::new("answer", "Answers a wake.", answer).sealed(["secret"]).output::<Heard>())
        .tool("refuse", "Refuses.", |_, Nothing {}| -> Result<String> { refuse!("It is not your turn.") })
        .tool("fault", "Fails.", |_, Nothing {}| Ok(explode()))
        .on_load(|_, scope| {
            let scoped = || Tool::new("scoped", "Tells the scope.", |ctx, Nothing {}| Ok(ctx.scope.clone()));
            Ok(Vec::from_iter((scope == "project").then(scoped)))
        })
        .monitor("inbox", |host| {
            let Some(line) = host.store.get_bytes("inbox")? else { return Ok(Vec::new()) };
            host.store.delete("inbox")?;
            Ok(vec![String::from_utf8(line)?])
        })
        .on_wake_ended(|ctx, wake| {
            ctx.host.store.set_bytes("ending", format!("{:?}", wake.ending).to_lowercase().as_bytes())?;
            ctx.host.events.to_everyone("ended", &wake)
        })
}

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    text: String,
    #[expect(dead_code, reason = "the suite checks only that it stays hidden")]
    secret: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Heard {
    text: String,
}

fn answer(ctx: &Ctx, Answer { text, .. }: Answer) -> Result<Reply> {
    ctx.host.store.set_bytes("answer", text.as_bytes())?;
    Reply::text(format!("Heard {text}.")).terminate().structured(&Heard { text })
}

fn found(bytes: Option<Vec<u8>>) -> Result<Vec<u8>> {
    bytes.ok_or_else(|| Error::status(404, "There is none."))
}

fn values(ctx: &Ctx, prefix: &str) -> Result<String> {
    let entries = ctx.host.store.scan_bytes(prefix, None);
    entries
        .map(|entry| entry.map(|(key, value)| format!("{key}={};", String::from_utf8_lossy(&value))))
        .collect()
}

fn publish(ctx: &Ctx) -> Result {
    ctx.host.events.to_session(ctx.session()?, "said", &json!({ "said": true }))
}

fn wake(ctx: &Ctx, message: &str, key: &str) -> String {
    let wake = Wake::new(ctx, message).tool("answer");
    let outcome = ctx.host.wake(if key.is_empty() { wake } else { wake.key(key) });
    match &outcome {
        Outcome::Delivered(delivery) if delivery.joined => "joined".into(),
        Outcome::Refused(problem) | Outcome::Failed(problem) => {
            format!("{} {}", outcome.status(), problem.code)
        }
        _ => outcome.status().into(),
    }
}

fn armed(ctx: &Ctx) -> Result<String> {
    Ok(ctx.host.monitors.armed("inbox")?.len().to_string())
}

fn code<T>(result: Result<T>) -> String {
    result.err().as_ref().and_then(Error::problem).map_or("ok".into(), |problem| problem.code.clone())
}

fn soak(ctx: &Ctx, request: Request) -> Result<Vec<u8>> {
    ctx.host.store.set_bytes("soak", &request.body)?;
    let value = ctx.host.store.get_bytes("soak")?;
    values(ctx, "soak")?;
    ctx.host.setting("greeting");
    armed(ctx)?;
    publish(ctx)?;
    wake(ctx, "", "");
    code(ctx.host.transcripts.chats(&ctx.user_id));
    found(value)
}

#[inline(never)]
fn explode() -> String {
    panic!("the secret is 42")
}
