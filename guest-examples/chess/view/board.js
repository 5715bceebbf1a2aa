// The board: it draws a game, and turns clicks, drags and keys into moves. The backend says which are legal.

const NAMES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
const SQUARES = [..."87654321"].flatMap((rank) => [..."abcdefgh"].map((file) => file + rank));

const board = document.querySelector("#board");
const promotion = document.querySelector("#promotion");
const buttons = new Map();
let game;
let selected;
let onMove;

/** The pieces of a FEN, by square. */
function piecesOf(fen) {
  const letters = fen
    .split(" ")[0]
    .replaceAll("/", "")
    .replace(/\d/g, (count) => " ".repeat(count));
  const piece = (letter) => ({ kind: letter.toLowerCase(), side: letter < "a" ? "white" : "black" });
  return new Map(
    [...letters].flatMap((letter, at) => (letter === " " ? [] : [[SQUARES[at], piece(letter)]])),
  );
}

function picture({ kind, side }) {
  return `<svg class="piece ${side}" aria-hidden="true"><use href="#${kind}"/><use href="#foot"/></svg>`;
}

const movesFrom = (square) => game.legal.filter(({ uci }) => uci.startsWith(square));

function select(square) {
  selected = square && movesFrom(square).length > 0 ? square : undefined;
  const targets = selected ? movesFrom(selected).map(({ uci }) => uci.slice(2, 4)) : [];
  for (const [name, button] of buttons) {
    button.ariaPressed = String(name === selected);
    button.classList.toggle("target", targets.includes(name));
  }
}

/** Moves the selected piece to this square if it can go there, and else selects the square's own piece. */
function choose(square) {
  const moves = selected ? movesFrom(selected + square) : [];
  select(moves.length > 0 || square === selected ? undefined : square);
  if (moves.length === 1) onMove(moves[0].uci);
  if (moves.length > 1) askForPiece(moves[0].uci.slice(0, 4));
}

function askForPiece(move) {
  const choices = [..."qrbn"].map((kind) => {
    const button = Object.assign(document.createElement("button"), {
      type: "button",
      ariaLabel: NAMES[kind],
    });
    button.innerHTML = picture({ kind, side: game.person });
    button.onclick = () => {
      promotion.close();
      onMove(move + kind);
    };
    return button;
  });
  promotion.replaceChildren(...choices);
  promotion.showModal();
}

function drag(start, square) {
  const button = buttons.get(square);
  const piece = button.firstElementChild;
  if (start.button !== 0 || movesFrom(square).length === 0) return;
  button.setPointerCapture(start.pointerId);
  button.onpointermove = ({ clientX, clientY }) => {
    const [x, y] = [clientX - start.clientX, clientY - start.clientY];
    if (!piece.style.translate && Math.hypot(x, y) < 6) return;
    select(square);
    piece.style.translate = `${x}px ${y}px`;
  };
  button.onpointerup = button.onpointercancel = ({ type, clientX, clientY }) => {
    button.onpointermove = button.onpointerup = button.onpointercancel = null;
    if (!piece.style.translate) return;
    piece.style.translate = "";
    const target = document.elementFromPoint(clientX, clientY)?.dataset.square;
    if (type === "pointerup" && target && movesFrom(square + target).length > 0) choose(target);
    // The click that ends a drag is not a choice.
    button.dataset.dragged = "yes";
    setTimeout(() => delete button.dataset.dragged);
  };
}

function step(event) {
  if (event.key === "Escape") select(undefined);
  const by = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -8, ArrowDown: 8 }[event.key];
  if (!by) return;
  event.preventDefault();
  board.children[[...board.children].indexOf(event.target) + by]?.focus();
}

function slide(uci) {
  const [from, to] = [uci.slice(0, 2), uci.slice(2, 4)].map((square) => buttons.get(square));
  const offset = `${from.offsetLeft - to.offsetLeft}px ${from.offsetTop - to.offsetTop}px`;
  to.firstElementChild?.animate(
    { translate: [offset, "0 0"], zIndex: [2, 2] },
    { duration: 180, easing: "ease-out" },
  );
}

/** Builds the squares. `listener` gets each move that the person makes, in UCI. */
export function setUp(listener) {
  onMove = listener;
  SQUARES.forEach((square, at) => {
    const button = Object.assign(document.createElement("button"), {
      type: "button",
      tabIndex: square === "e2" ? 0 : -1,
    });
    button.className = (at + (at >> 3)) % 2 ? "dark" : "light";
    Object.assign(button.dataset, { square, file: square[0], rank: square[1] });
    button.onclick = () => button.dataset.dragged || choose(square);
    button.onpointerdown = (event) => drag(event, square);
    // The board is one stop for the Tab key, and the arrows move within it.
    button.onfocus = () => {
      for (const other of buttons.values()) other.tabIndex = other === button ? 0 : -1;
    };
    buttons.set(square, button);
  });
  board.onkeydown = step;
}

/** Draws a game, with the person's side at the bottom. */
export function draw(next) {
  const before = game;
  game = next;
  if (before?.person !== game.person) {
    const squares = [...buttons.values()];
    board.replaceChildren(...(game.person === "white" ? squares : squares.reverse()));
  }
  const pieces = piecesOf(game.fen);
  const checked = game.check && (game.fen.includes(" w ") ? "white" : "black");
  const last = game.last?.uci ?? "";
  for (const [square, button] of buttons) {
    const piece = pieces.get(square);
    button.innerHTML = piece ? picture(piece) : "";
    button.ariaLabel = piece ? `${square}, ${piece.side} ${NAMES[piece.kind]}` : square;
    button.classList.toggle("last", last.includes(square));
    button.classList.toggle("check", piece?.kind === "k" && piece.side === checked);
    button.classList.toggle("movable", movesFrom(square).length > 0);
  }
  promotion.close();
  select(before?.fen === game.fen ? selected : undefined);
  const agentMoved = before?.legal.length === 0 && game.moves.length === before.moves.length + 1;
  if (agentMoved && !matchMedia("(prefers-reduced-motion)").matches) slide(last);
}
