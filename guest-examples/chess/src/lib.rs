//! Chess against the agent, with a board for each chat.

mod game;
mod rules;

use game::{Game, Setup};
use wakehost_guest::prelude::*;

app!(
    App::new()
        .get("/game", |ctx, _| Ok(Game::load(ctx)?.view()))
        .post("/move", |ctx, request| {
            let Move { text } = request.json()?;
            person(ctx, |game| game.play(game.person(), &text))
        })
        .post("/new", |ctx, request| person(ctx, |game| game.restart(request.json()?)))
        .post("/undo", |ctx, _| person(ctx, Game::undo))
        .post("/resign", |ctx, _| person(ctx, |game| game.resign(game.person())))
        .post("/ask", |ctx, _| Game::load(ctx)?.ask_agent().save())
        .tool("play", "Plays chess against the person, on this chat's board.", agent)
        .on_wake_ended(|ctx, wake| Game::load(ctx)?.wake_ended(wake))
        .on_session_deleted(|ctx| ctx.host.store.delete(ctx.session()?))
);

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Play {
    /// Make your move.
    Move(Move),
    /// See the position, the moves so far and your legal moves.
    State,
    /// Give up this game.
    Resign,
    /// Drop this game, and start another.
    NewGame(Setup),
}

#[derive(Deserialize, JsonSchema)]
struct Move {
    /// In SAN, such as Nf3 or O-O, or in UCI, such as g1f3.
    #[serde(rename = "move")]
    text: String,
}

/// Makes a change for the person, and wakes the agent if it is then to move.
fn person<'a>(ctx: &'a Ctx, change: impl FnOnce(&mut Game<'a>) -> Result) -> Result<Value> {
    let mut game = Game::load(ctx)?;
    change(&mut game)?;
    game.ask_agent().save()
}

fn agent(ctx: &Ctx, play: Play) -> Result<Reply> {
    let mut game = Game::load(ctx)?;
    match play {
        Play::State => return Ok(Reply::text(format!("Moves so far: {}\n{}", game.score(), game.brief()))),
        Play::NewGame(setup) => game.restart(setup)?,
        _ if game.is_stale_turn() => {
            refuse!("This turn was for an earlier position. Wait until you are asked again.")
        }
        Play::Move(Move { text }) => game.play(game.agent(), &text)?,
        Play::Resign => game.resign(game.agent())?,
    }
    game.save()?;
    // A tool cannot wake, so an agent that starts a game in which it moves first goes on in this turn.
    let reply = Reply::text(game.brief());
    Ok(if game.to_move() == Some(game.agent()) { reply } else { reply.terminate() })
}
