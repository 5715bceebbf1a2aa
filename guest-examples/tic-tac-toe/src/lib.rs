//! Tic-tac-toe, with a board for each chat. The person is X, and each of their moves wakes the agent.

mod board;

use board::{Board, Mark};
use wakehost_guest::prelude::*;

app!(
    App::new()
        .get("/game", |ctx, _| Game::load(ctx).map(|game| game.view()))
        .post("/move", person_moves)
        .post("/ask", |ctx, _| Game::load(ctx)?.ask_agent(ctx).save(ctx))
        .post("/new", |ctx, _| Game::load(ctx)?.next(ctx).save(ctx))
        .tool("play", "Plays tic-tac-toe as O against the person, on this chat's board.", agent_plays)
        .on_wake_ended(wake_ended)
        .on_session_deleted(|ctx| ctx.host.store.delete(ctx.session()?))
);

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Play {
    /// Put your O in a free cell.
    Move(Move),
    /// See the board.
    State,
    /// Clear the board. The person starts.
    NewGame,
}

#[derive(Deserialize, JsonSchema)]
struct Move {
    /// 1 to 9, in reading order.
    #[schemars(range(min = 1, max = 9))]
    cell: usize,
}

fn person_moves(ctx: &Ctx, request: Request) -> Result<Value> {
    let Move { cell } = request.json()?;
    let mut game = Game::load(ctx)?;
    // The second click of a double click only asks again, for the same move.
    if game.board.last() != Some((Mark::X, cell)) {
        game.board.play(Mark::X, cell).map_err(Error::refusal)?;
    }
    game.ask_agent(ctx).save(ctx)
}

fn agent_plays(ctx: &Ctx, play: Play) -> Result<Reply> {
    let mut game = Game::load(ctx)?;
    match play {
        Play::State => return Ok(Reply::text(game.board.to_string())),
        Play::NewGame => game = game.next(ctx),
        Play::Move(Move { cell }) => {
            if ctx.delivery.is_some() && ctx.delivery.as_deref() != game.awaited() {
                refuse!("This turn was for an earlier move or game. Wait until you are asked again.");
            }
            game.board.play(Mark::O, cell).map_err(Error::refusal)?;
            game.stop_waiting(ctx);
        }
    }
    game.save(ctx)?;
    Ok(Reply::text(game.board.to_string()).terminate())
}

/// The agent's move clears the wake, so one that is still awaited has ended without a move.
fn wake_ended(ctx: &Ctx, wake: WakeEnded) -> Result {
    let game = Game::load(ctx)?;
    if game.awaited() == Some(&wake.id) {
        Game { ending: Some(wake.ending), ..game }.save(ctx)?;
    }
    Ok(())
}

#[derive(Default, Serialize, Deserialize)]
struct Game {
    number: u32,
    board: Board,
    /// What came of asking the agent for its next move.
    wake: Option<Outcome>,
    ending: Option<Ending>,
}

impl Game {
    fn load(ctx: &Ctx) -> Result<Self> {
        Ok(ctx.host.store.get(ctx.session()?)?.unwrap_or_default())
    }

    fn save(&self, ctx: &Ctx) -> Result<Value> {
        let view = self.view();
        ctx.host.store.set(ctx.session()?, self)?;
        ctx.host.events.to_session(ctx.session()?, "game", &view)?;
        Ok(view)
    }

    fn view(&self) -> Value {
        let Self { board, wake, ending, .. } = self;
        json!({ "cells": board.cells(), "turn": board.turn(), "line": board.line(), "wake": wake, "ending": ending })
    }

    /// The delivery whose answer is still to come.
    fn awaited(&self) -> Option<&str> {
        self.wake.as_ref()?.delivery().filter(|_| self.ending.is_none())
    }

    fn ask_agent(self, ctx: &Ctx) -> Self {
        let (Some(Mark::O), Some((_, cell)), None) = (self.board.turn(), self.board.last(), self.awaited())
        else {
            return self;
        };
        let wake = Wake::new(ctx, format!("I took cell {cell}.\n{}", self.board)).tool("play");
        let outcome = ctx.host.wake(wake.key(format!("game-{}.cell-{cell}", self.number)));
        Self { wake: Some(outcome), ending: None, ..self }
    }

    fn stop_waiting(&mut self, ctx: &Ctx) {
        // This fails once the wake's turn has started, and then that turn's move is refused.
        _ = self.awaited().map(|delivery| ctx.host.withdraw(delivery));
        (self.wake, self.ending) = (None, None);
    }

    fn next(mut self, ctx: &Ctx) -> Self {
        self.stop_waiting(ctx);
        Self { number: self.number + 1, ..Self::default() }
    }
}
