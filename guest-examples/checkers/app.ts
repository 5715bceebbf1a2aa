// Checkers, with a board for each chat. The person is black, and each of their moves wakes the agent.

import { app, type CallContext, type Context, type Ending, type Outcome, Refusal } from "wakehost";
import * as z from "zod";
import {
  diagram,
  legalMoves,
  listOf,
  type Move,
  type Position,
  play,
  resultOf,
  type Side,
  START,
} from "./rules.ts";

interface Game {
  sessionId: string;
  position: Position;
  last?: Move;
  resigned?: boolean;
  /** What came of asking the agent for its next move. */
  wake?: Outcome;
  ending?: Ending;
}

function load({ store, sessionId }: Context & { sessionId?: string }): Game {
  if (!sessionId) throw new Refusal("This view belongs to no chat.", { code: "no_chat", status: 409 });
  return store.get<Game>(sessionId) ?? { sessionId, position: START };
}

function view({ position, last, resigned = false, wake, ending }: Game) {
  const moves = legalMoves(position);
  const result = resigned ? "black" : resultOf(position, moves);
  const turn = result ? undefined : position.turn;
  return { squares: position.squares, turn, moves: turn ? moves : [], last, result, resigned, wake, ending };
}

function save(ctx: Context, game: Game) {
  const shown = view(game);
  ctx.store.set(game.sessionId, game);
  ctx.events.publish("game", shown, { sessionId: game.sessionId });
  return shown;
}

/** The game as the agent reads it, with as many of its legal moves as fit in `room` characters. */
function describe(game: Game, room = Number.POSITIVE_INFINITY): string {
  const { turn, moves, result } = view(game);
  const board = `You are white (men w, kings W), and move up. The person is black (b, B).\n${diagram(game.position)}\n`;
  if (result) return board + { black: "The person won.", white: "You won.", draw: "It is a draw." }[result];
  if (turn === "black") return `${board}It is the person's move.`;
  return board + listOf(moves, room - board.length);
}

function requireTurn(game: Game, side: Side): Move[] {
  const { turn, moves } = view(game);
  if (turn === side) return moves;
  throw new Refusal(turn ? "It is not your turn." : "The game is over.", {
    code: "not_your_turn",
    status: 409,
  });
}

function move(game: Game, side: Side, name: string): Game {
  const moves = requireTurn(game, side);
  const last = moves.find((move) => move.name === name.trim());
  if (last) return { sessionId: game.sessionId, position: play(game.position, last), last };
  const must = moves[0].captured.length ? " A jump must be taken, to its end." : "";
  throw new Refusal(`That move is not legal.${must} ${listOf(moves)}`, {
    code: "illegal_move",
    status: 409,
  });
}

/** The delivery whose answer is still to come. */
const awaited = ({ wake, ending }: Game) => (wake?.status === "delivered" && !ending ? wake.id : undefined);

function askAgent(ctx: CallContext, game: Game): Game {
  if (view(game).turn !== "white" || awaited(game)) return game;
  const { userId, sessionId } = ctx;
  const opening = `The person played ${game.last?.name}. Play one of the legal moves, or resign.\n`;
  const message = opening + describe(game, 2000 - opening.length);
  return { ...game, wake: ctx.host.wake({ userId, sessionId, message, tools: ["play"] }), ending: undefined };
}

function stopWaiting(ctx: Context, game: Game): void {
  const id = awaited(game);
  try {
    if (id) ctx.host.withdraw(id);
  } catch {
    // Its turn has started, and that turn's move will be refused.
  }
}

function restart(ctx: CallContext): Game {
  const game = load(ctx);
  stopWaiting(ctx, game);
  return { sessionId: game.sessionId, position: START };
}

const Notation = z
  .string()
  .describe("One of the legal moves, as listed: 22-18, or 27x18x9 for a double jump");
const PersonMove = z.object({ move: Notation });

app.get("/game", (ctx) => view(load(ctx)));
app.post("/move", (ctx) => save(ctx, askAgent(ctx, move(load(ctx), "black", ctx.json(PersonMove).move))));
app.post("/ask", (ctx) => save(ctx, askAgent(ctx, load(ctx))));
app.post("/new", (ctx) => save(ctx, restart(ctx)));

app.tool(
  "play",
  {
    description: "Plays checkers as white against the person, on this chat's board.",
    input: z.discriminatedUnion("action", [
      z.object({ action: z.literal("move"), move: Notation }).describe("Make your move."),
      z.object({ action: z.literal("resign") }).describe("Give the game up."),
      z.object({ action: z.literal("state") }).describe("See the board, and your legal moves."),
      z.object({ action: z.literal("new_game") }).describe("Set the board up again. The person starts."),
    ]),
  },
  (ctx, input) => {
    const before = load(ctx);
    if (input.action === "state") return describe(before);
    let game: Game;
    if (input.action === "new_game") {
      game = restart(ctx);
    } else {
      requireTurn(before, "white");
      if (ctx.delivery && ctx.delivery !== awaited(before)) {
        throw new Refusal("This turn was for an earlier move or game. Wait until you are asked again.");
      }
      game =
        input.action === "move"
          ? move(before, "white", input.move)
          : { ...before, wake: undefined, resigned: true };
      stopWaiting(ctx, before);
    }
    save(ctx, game);
    return { text: describe(game), terminate: true };
  },
);

// The agent's move clears the wake, so one that is still awaited has ended without a move.
app.on("wake.ended", (ctx, { id, ending }) => {
  const game = load(ctx);
  if (awaited(game) === id) save(ctx, { ...game, ending });
});

app.on("session.deleted", (ctx) => ctx.store.delete(load(ctx).sessionId));
