// The board: it draws a game, and lets the person put a move together, square by square.

const PIECES = { b: "your man", B: "your king", w: "white man", W: "white king", ".": "empty" };
// Black is at the bottom, so the numbers fall in reading order.
const ARROWS = { ArrowLeft: 1, ArrowRight: -1, ArrowUp: 4, ArrowDown: -4 };
const calm = matchMedia("(prefers-reduced-motion: reduce)");

/** Fills `element` with the board, and gives the function that shows a game on it. */
export function createBoard(element, onMove) {
  /** The button of each dark square, by its number. */
  const squares = [];
  let game;
  /** The chosen piece's square, and those that it has jumped to so far. */
  let path = [];

  const continuing = (start) =>
    game.turn === "black"
      ? game.moves.filter((move) => start.every((square, at) => move.path[at] === square))
      : [];

  function draw() {
    const moves = continuing(path);
    const jumped = path.length ? moves[0].captured.slice(0, path.length - 1) : [];
    squares.forEach((button, square) => {
      const hasLeft = path.length > 1 && square === path[0];
      const piece =
        square === path.at(-1) ? game.squares[path[0] - 1] : hasLeft ? "." : game.squares[square - 1];
      const isTarget = path.length > 0 && moves.some((move) => move.path[path.length] === square);
      const canMove = path.length < 2 && continuing([square]).length > 0;
      button.firstChild.dataset.piece = piece;
      button.ariaLabel = `Square ${square}, ${PIECES[piece]}${isTarget ? ", move here" : ""}`;
      button.ariaPressed = String(square === path.at(-1));
      button.ariaDisabled = String(!(isTarget || canMove || square === path.at(-1)));
      button.classList.toggle("target", isTarget);
      button.classList.toggle("movable", canMove && !path.length);
      button.classList.toggle("jumped", jumped.includes(square));
      button.classList.toggle("last", game.last?.path.includes(square) ?? false);
    });
  }

  function choose(square) {
    const longer = [...path, square];
    const [move] = continuing(longer);
    if (move?.path.length === longer.length) onMove(move.name);
    if (move) path = longer;
    else path = square !== path.at(-1) && continuing([square]).length ? [square] : [];
    draw();
  }

  /** Slides the agent's piece along its path, and fades out those that it took. */
  function replay({ path, captured }, before) {
    const end = squares[path.at(-1)];
    const offsets = path.map((square) => {
      const [x, y] = ["offsetLeft", "offsetTop"].map((edge) => squares[square][edge] - end[edge]);
      return { translate: `${x}px ${y}px`, zIndex: 1 };
    });
    const duration = 260 * (path.length - 1);
    end.firstChild.animate(offsets, { duration, easing: "ease-in-out" });
    for (const square of captured) {
      const ghost = squares[square].appendChild(document.createElement("i"));
      ghost.className = "piece";
      ghost.dataset.piece = before[square - 1];
      ghost.animate({ opacity: [1, 1, 0] }, duration + 200).onfinish = () => ghost.remove();
    }
  }

  for (let square = 32; square >= 1; square--) {
    const row = (32 - square) >> 2;
    const button = element.appendChild(document.createElement("button"));
    button.type = "button";
    button.dataset.square = square;
    button.style.gridArea = `${row + 1} / ${((32 - square) % 4) * 2 + 2 - (row % 2)}`;
    // One stop for the Tab key, and the arrow keys from there.
    button.tabIndex = square === 11 ? 0 : -1;
    button.appendChild(document.createElement("i")).className = "piece";
    button.onclick = () => choose(square);
    button.onfocus = () => {
      for (const other of element.children) other.tabIndex = other === button ? 0 : -1;
    };
    button.onkeydown = (event) => {
      if (event.key === "Escape") show(game);
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      squares[square + ARROWS[event.key]]?.focus();
    };
    squares[square] = button;
  }

  function show(next) {
    const before = game?.squares;
    game = next;
    path = [];
    draw();
    const agentMoved =
      before && before !== game.squares && /w/i.test(game.squares[game.last?.path.at(-1) - 1] ?? "");
    if (agentMoved && !calm.matches) replay(game.last, before);
  }
  return show;
}
