//! Routes and tools for what only this SDK does, which `scenarios/` tests.

use std::net::Ipv4Addr;

use wakehost_guest::IntoResponse;
use wakehost_guest::prelude::*;

use crate::{Nothing, code};

pub fn extend(app: App) -> App {
    app.get("/users/{name}/{*rest}", |_, request| Ok(json!([request.param("name"), request.param("rest")])))
        .route("*", "/any", |_, request| Ok(request.method.to_string()))
        .route("*", "/whole/{*rest}", |ctx, request| {
            let (method, headers) = (request.method.as_str(), Vec::from_iter(request.headers()));
            let asked = json!([method, request.path, request.query, headers, request.text()?]);
            Ok(json!([ctx.user_id, ctx.session_id, ctx.scope, asked]))
        })
        .post("/typed", |ctx, request| {
            ctx.host.store.set("typed", &request.text()?)?;
            Ok(Response::new("text/plain", "")
                .with_header("Content-Type", request.text()?)
                .with_header("etag", "1"))
        })
        .post("/kinds", |_, request| {
            let response = match request.text()? {
                "json" => json!(1).into_response(),
                "bytes" => vec![1].into_response(),
                "text" => "1".into_response(),
                _ => ().into_response(),
            }?;
            let seen = response.header("Content-Type").unwrap_or_default().to_owned();
            Ok(response.with_header("x-seen", seen))
        })
        .get("/broken/{id}", |_, _| Ok("none".parse::<u8>()?.to_string()))
        .get("/point", |_, request| request.query::<Point>().map(Json))
        .put("/points/{key}", |ctx, request| {
            ctx.host.store.set(&format!("point/{}", request.param("key")), &request.json::<Point>()?)
        })
        .get("/points", |ctx, _| {
            let points = ctx.host.store.scan::<Point>("point/").collect::<Result<Vec<_>>>()?;
            Ok(json!({ "count": points.len(), "sum": points.iter().map(|(_, point)| point.x).sum::<i32>() }))
        })
        .post("/write-then-refuse", |ctx, _| write_then_refuse(ctx))
        .post("/outcome", |ctx, request| Ok(ctx.host.wake(Wake::new(ctx, request.text()?))))
        .post("/withdraw", |ctx, request| ctx.host.withdraw(request.text()?))
        .post("/fetch", fetch)
        .get("/granted", |ctx, _| {
            let Ctx { host, user_id, .. } = ctx;
            Ok(json!([
                code(host.agents.create(user_id, None, None)),
                code(host.transcripts.read(user_id, ctx.session()?, None, 1)),
                code(host.connectors.tools(user_id)),
            ]))
        })
        .tool("write_then_refuse", "Rolls back.", |ctx, Nothing {}| write_then_refuse(ctx))
        .tool("write_then_error", "Fails, and commits.", |ctx, Nothing {}| {
            ctx.host.store.set("written", &true).map(|()| Reply::error("That missed."))
        })
        .tool("unexpected", "Meets an error.", |_, Nothing {}| {
            Ok("the secret is 42".parse::<u8>()?.to_string())
        })
        .tool("strict", "Takes less than its schema does.", |_, Strict { address }| Ok(address.to_string()))
        .tool_with(Tool::new("strict_sealed", "The same.", |_, _: Strict| Ok("taken")).sealed(["address"]))
        .tool_with(
            Tool::new("picture", "Draws.", |_, Nothing {}| {
                Ok(Reply::text("A dot.").media("image/png", *b"dot"))
            })
            .annotations(json!({ "readOnlyHint": true })),
        )
        .on_notice("session.*", |ctx, notice| ctx.host.store.set(&notice.kind, &ctx.session_id))
}

#[derive(Serialize, Deserialize)]
struct Point {
    x: i32,
}

#[derive(Deserialize, JsonSchema)]
struct Strict {
    #[schemars(with = "String")]
    address: Ipv4Addr,
}

fn write_then_refuse(ctx: &Ctx) -> Result<String> {
    ctx.host.store.set("written", &true)?;
    refuse!("On second thought, no.")
}

fn fetch(ctx: &Ctx, request: Request) -> Result<Value> {
    let padding = "x".repeat(request.query.parse()?);
    let outbound =
        ctx.host.http.post(request.text()?).header("x-probe", "yes").json(&json!([padding, "end"]))?;
    Ok(match outbound.send() {
        Ok(answer) => {
            json!({ "status": answer.status, "tag": answer.header("ETag"), "body": answer.text()? })
        }
        failed => json!({ "code": code(failed) }),
    })
}
