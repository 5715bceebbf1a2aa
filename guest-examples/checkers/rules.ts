// The rules of checkers (English draughts), on the standard numbering of the dark squares, 1 to 32.

export type Side = "black" | "white";

export interface Position {
  /** A character for each square: `b` or `w` for a man, `B` or `W` for a king, and `.` for none. */
  squares: string;
  turn: Side;
  /** Moves since the last capture, or move of a man. */
  quiet: number;
}

export interface Move {
  /** Such as `11-15`, or `9x18x27` with each square that a jump lands on. */
  name: string;
  path: number[];
  captured: number[];
}

export const START: Position = {
  squares: "b".repeat(12) + ".".repeat(8) + "w".repeat(12),
  turn: "black",
  quiet: 0,
};

/** Forty moves by each side. */
const QUIET_DRAW = 80;

const rowOf = (square: number) => (square - 1) >> 2;
const columnOf = (square: number) => ((square - 1) % 4) * 2 + 1 - (rowOf(square) % 2);
const other = (side: Side): Side => (side === "black" ? "white" : "black");
const isKing = (piece: string) => piece === "B" || piece === "W";
const sideOf = (piece: string) =>
  piece === "." ? undefined : piece.toLowerCase() === "b" ? "black" : "white";

/** The square that many rows and columns away, unless that is off the board. */
function away(square: number, rows: number, columns: number): number | undefined {
  const [row, column] = [rowOf(square) + rows, columnOf(square) + columns];
  return row >= 0 && row < 8 && column >= 0 && column < 8 ? row * 4 + (column >> 1) + 1 : undefined;
}

function directions(piece: string): number[][] {
  const rows = isKing(piece) ? [1, -1] : [piece === "b" ? 1 : -1];
  return rows.flatMap((row) => [-1, 1].map((column) => [row, column]));
}

/** Every way to finish a jump that has come along `path`. A man is crowned only when his move is over. */
function jumps(position: Position, path: number[], captured: number[]): Move[] {
  const { squares, turn } = position;
  const [start, here] = [path[0], path[path.length - 1]];
  const longer = directions(squares[start - 1]).flatMap(([rows, columns]) => {
    const [over, to] = [away(here, rows, columns), away(here, 2 * rows, 2 * columns)];
    if (!over || !to || sideOf(squares[over - 1]) !== other(turn) || captured.includes(over)) return [];
    const isFree = squares[to - 1] === "." || to === start;
    return isFree ? jumps(position, [...path, to], [...captured, over]) : [];
  });
  return longer.length || !captured.length ? longer : [{ name: path.join("x"), path, captured }];
}

function steps({ squares }: Position, from: number): Move[] {
  return directions(squares[from - 1]).flatMap(([rows, columns]) => {
    const to = away(from, rows, columns);
    return to && squares[to - 1] === "." ? [{ name: `${from}-${to}`, path: [from, to], captured: [] }] : [];
  });
}

/** A side that can jump must, and goes on jumping while it can. */
export function legalMoves(position: Position): Move[] {
  const own = [...position.squares].flatMap((piece, index) =>
    sideOf(piece) === position.turn ? [index + 1] : [],
  );
  const captures = own.flatMap((square) => jumps(position, [square], []));
  return captures.length ? captures : own.flatMap((square) => steps(position, square));
}

export function play(position: Position, { path, captured }: Move): Position {
  const squares = [...position.squares];
  const [from, to] = [path[0], path[path.length - 1]];
  const piece = squares[from - 1];
  for (const square of [from, ...captured]) squares[square - 1] = ".";
  squares[to - 1] = rowOf(to) === (position.turn === "black" ? 7 : 0) ? piece.toUpperCase() : piece;
  const quiet = isKing(piece) && !captured.length ? position.quiet + 1 : 0;
  return { squares: squares.join(""), turn: other(position.turn), quiet };
}

/** Who has won, if the game is over. */
export function resultOf(position: Position, moves = legalMoves(position)): Side | "draw" | undefined {
  if (!moves.length) return other(position.turn);
  return position.quiet >= QUIET_DRAW ? "draw" : undefined;
}

/** The board for a model to read: each dark square's number and piece, in its place. */
export function diagram({ squares }: Position): string {
  const cells = [...squares].map((piece, index) => `${index + 1}${piece}`.padStart(3));
  const rows = Array.from({ length: 8 }, (_, row) => cells.slice(row * 4, row * 4 + 4).join("   "));
  return rows.map((cells, row) => (row % 2 ? cells : `   ${cells}`)).join("\n");
}

/** As many of the moves as fit in `room` characters. Kings among many men have many long ways to jump. */
export function listOf(moves: Move[], room = Number.POSITIVE_INFINITY): string {
  const all = `Legal moves: ${moves.map(({ name }) => name).join(" ")}`;
  const more = "\nThe action state lists more.";
  return all.length <= room ? all : all.slice(0, all.lastIndexOf(" ", room - more.length)) + more;
}
