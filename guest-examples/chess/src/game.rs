//! One chat's game: its moves, and the wait for the agent's next one.

use wakehost_guest::prelude::*;

use crate::rules::{End, Position, Side};

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Setup {
    /// The side that the person plays.
    #[serde(default)]
    person: Side,
    /// The position to start from, if not the usual one.
    fen: Option<String>,
}

/// What is stored. The position follows from it.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    setup: Setup,
    moves: Vec<String>,
    resigned: Option<Side>,
    /// The turn in which the agent started this game, and may make its first move.
    started_in: Option<String>,
    /// What came of asking the agent for its next move.
    wake: Option<Outcome>,
    ending: Option<Ending>,
}

pub struct Game<'a> {
    ctx: &'a Ctx,
    record: Record,
    position: Position,
}

impl<'a> Game<'a> {
    pub fn load(ctx: &'a Ctx) -> Result<Self> {
        let record: Record = ctx.host.store.get(ctx.session()?)?.unwrap_or_default();
        let position = Position::after(record.setup.fen.as_deref(), &record.moves)?;
        Ok(Self { ctx, record, position })
    }

    pub fn save(&self) -> Result<Value> {
        let (host, chat, view) = (self.ctx.host, self.ctx.session()?, self.view());
        host.store.set(chat, &self.record)?;
        host.events.to_session(chat, "game", &view)?;
        Ok(view)
    }

    pub fn person(&self) -> Side {
        self.record.setup.person
    }

    pub fn agent(&self) -> Side {
        self.person().other()
    }

    /// Who moves next, unless the game is over.
    pub fn to_move(&self) -> Option<Side> {
        self.end().is_none().then(|| self.position.turn())
    }

    fn end(&self) -> Option<End> {
        let resignation =
            self.record.resigned.map(|side| End { winner: Some(side.other()), by: "resignation" });
        resignation.or_else(|| self.position.end())
    }

    pub fn play(&mut self, side: Side, text: &str) -> Result {
        match self.to_move() {
            None => refuse!("The game is over."),
            Some(turn) if turn != side => refuse!("It is not your turn."),
            Some(_) => self.record.moves.push(self.position.play(text).map_err(Error::refusal)?),
        }
        self.stop_waiting();
        Ok(())
    }

    pub fn resign(&mut self, side: Side) -> Result {
        if self.end().is_some() {
            refuse!("The game is over.");
        }
        self.record.resigned = Some(side);
        self.stop_waiting();
        Ok(())
    }

    /// Takes back the person's last move, and the agent's answer to it.
    pub fn undo(&mut self) -> Result {
        let Some(kept) = self.before_persons_move() else { refuse!("You have no move to take back.") };
        self.record.moves.truncate(kept);
        self.record.resigned = None;
        self.position = Position::after(self.record.setup.fen.as_deref(), &self.record.moves)?;
        self.stop_waiting();
        Ok(())
    }

    fn before_persons_move(&self) -> Option<usize> {
        self.record.moves.len().checked_sub(if self.position.turn() == self.person() { 2 } else { 1 })
    }

    pub fn restart(&mut self, setup: Setup) -> Result {
        self.position = Position::after(setup.fen.as_deref(), &[]).map_err(Error::refusal)?;
        self.stop_waiting();
        self.record = Record { setup, started_in: self.ctx.delivery.clone(), ..Record::default() };
        Ok(())
    }

    /// Wakes the agent, if it is to move and has not been asked.
    pub fn ask_agent(mut self) -> Self {
        if self.to_move() == Some(self.agent()) && self.awaited().is_none() {
            let opening = match self.position.last() {
                Some(last) => format!("I played {}.", last.san),
                None => "I started a new game.".into(),
            };
            let wake = Wake::new(self.ctx, format!("{opening}\n{}", self.brief())).tool("play");
            self.record.wake = Some(self.ctx.host.wake(wake));
            self.record.ending = None;
        }
        self
    }

    /// The delivery whose answer is still to come.
    fn awaited(&self) -> Option<&str> {
        self.record.wake.as_ref()?.delivery().filter(|_| self.record.ending.is_none())
    }

    /// Whether this call comes from a wake for a position that has changed since.
    pub fn is_stale_turn(&self) -> bool {
        let turn = self.ctx.delivery.as_deref();
        turn.is_some() && turn != self.awaited() && turn != self.record.started_in.as_deref()
    }

    fn stop_waiting(&mut self) {
        if let Some(delivery) = self.awaited() {
            // This fails once the wake's turn has started, and then that turn is stale.
            _ = self.ctx.host.withdraw(delivery);
        }
        (self.record.wake, self.record.ending, self.record.started_in) = (None, None, None);
    }

    pub fn wake_ended(mut self, wake: WakeEnded) -> Result {
        if self.awaited() == Some(&wake.id) {
            self.record.ending = Some(wake.ending);
            self.save()?;
        }
        Ok(())
    }

    pub fn score(&self) -> String {
        if self.record.moves.is_empty() { "none".into() } else { self.record.moves.join(" ") }
    }

    /// The position as the agent reads it. Even with 218 moves of 7 characters, it fits in a wake.
    pub fn brief(&self) -> String {
        let agent = self.agent();
        let next = match self.end() {
            Some(End { winner: Some(winner), by }) => format!("{winner:?} has won by {by}."),
            Some(End { winner: None, by }) => format!("It is a draw by {by}."),
            None if self.position.turn() != agent => "It is the person's move.".into(),
            None => {
                let check = if self.position.in_check() { "You are in check. " } else { "" };
                format!("{check}It is your move.\nLegal moves: {}", self.position.legal_san())
            }
        };
        format!("You are {agent:?}. FEN: {}\n{next}", self.position.fen())
    }

    /// The game as the page reads it.
    pub fn view(&self) -> Value {
        let Self { record, position, .. } = self;
        json!({
            "person": self.person(),
            "fen": position.fen(),
            "check": position.in_check(),
            "last": position.last(),
            "moves": record.moves,
            "legal": if self.to_move() == Some(self.person()) { position.legal() } else { Vec::new() },
            "canUndo": self.before_persons_move().is_some(),
            "end": self.end(),
            "wake": record.wake,
            "ending": record.ending,
        })
    }
}
