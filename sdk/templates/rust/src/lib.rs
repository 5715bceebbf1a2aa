//! A count that the person raises from the page, and the agent with a tool.

use wakehost_guest::prelude::*;

app!(
    App::new()
        .get("/count", |ctx, _| Ok(json!({ "count": count(ctx)? })))
        .post("/count", raise)
        .tool("add", "Adds to the count.", answer)
);

#[derive(Deserialize, JsonSchema)]
struct Add {
    /// How much to add.
    amount: i64,
}

fn raise(ctx: &Ctx, _: Request) -> Result<Value> {
    let count = add(ctx, 1)?;
    let message = format!("The person raised the count to {count}. Add to it.");
    let outcome = ctx.host.wake(Wake::new(ctx, message).tool("add"));
    Ok(json!({ "count": count, "wake": outcome.status() }))
}

fn answer(ctx: &Ctx, Add { amount }: Add) -> Result<Reply> {
    let count = add(ctx, amount)?;
    Ok(Reply::text(format!("The count is {count}.")).terminate())
}

fn count(ctx: &Ctx) -> Result<i64> {
    Ok(ctx.host.store.get("count")?.unwrap_or(0))
}

fn add(ctx: &Ctx, amount: i64) -> Result<i64> {
    let Some(count) = count(ctx)?.checked_add(amount) else {
        refuse!("The count cannot go that far.")
    };
    ctx.host.store.set("count", &count)?;
    ctx.host
        .events
        .to_everyone("count", &json!({ "count": count }))?;
    Ok(count)
}
