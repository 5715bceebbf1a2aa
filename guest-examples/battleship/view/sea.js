// Draws one sea: a button for each cell, over the ships that are known.

const ROWS = "ABCDEFGH";
export const SIZE = ROWS.length;

export const cellAt = (row, column) => `${ROWS[row]}${column + 1}`;
export const position = (cell) => [ROWS.indexOf(cell[0]), cell[1] - 1];
export const isAcross = (ship) => ship.cells[0][0] === ship.cells[1][0];

function placed(tag, className, [row, column], [lastRow, lastColumn] = [row, column]) {
  const element = Object.assign(document.createElement(tag), { className });
  element.style.gridArea = `${row + 2} / ${column + 2} / ${lastRow + 3} / ${lastColumn + 3}`;
  return element;
}

/** Fills `grid` with cells that call `press`, and gives the function that draws on them. */
export function createSea(grid, press) {
  const buttons = new Map();
  for (let index = 0; index < SIZE; index++) {
    grid.append(
      Object.assign(placed("span", "label", [-1, index]), { textContent: index + 1, ariaHidden: "true" }),
      Object.assign(placed("span", "label", [index, -1]), { textContent: ROWS[index], ariaHidden: "true" }),
    );
  }
  for (let index = 0; index < SIZE * SIZE; index++) {
    const [row, column] = [Math.floor(index / SIZE), index % SIZE];
    const cell = cellAt(row, column);
    const button = Object.assign(placed("button", "cell", [row, column]), { type: "button" });
    button.dataset.cell = cell;
    // The sea is one stop for the Tab key, and the arrows move within it.
    button.tabIndex = index === 0 ? 0 : -1;
    button.onfocus = () => {
      for (const other of buttons.values()) other.tabIndex = other === button ? 0 : -1;
    };
    button.onkeydown = (event) => {
      const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
      if (!step) return;
      event.preventDefault();
      buttons.get(cellAt(row + step[0], column + step[1]))?.focus();
    };
    button.onclick = () => {
      if (button.ariaDisabled === "false") press(cell);
    };
    buttons.set(cell, button);
  }
  const hulls = Object.assign(document.createElement("div"), { className: "hulls" });
  grid.append(hulls, ...buttons.values());

  return ({ ships, sunk, hits, misses, last }, { open, held }) => {
    const known = ships.length > 0 ? ships : sunk;
    hulls.replaceChildren(
      ...known.map(({ name, cells }) => {
        const hull = placed("div", "ship", position(cells[0]), position(cells.at(-1)));
        hull.classList.toggle("held", name === held);
        hull.classList.toggle(
          "sunk",
          sunk.some((ship) => ship.name === name),
        );
        return hull;
      }),
    );
    for (const [cell, button] of buttons) {
      const shot = hits.includes(cell) ? "hit" : misses.includes(cell) ? "miss" : "";
      const ship = known.find(({ cells }) => cells.includes(cell));
      button.dataset.shot = shot;
      button.classList.toggle("last", cell === last);
      button.ariaLabel = [cell, ship?.name, shot].filter(Boolean).join(", ");
      // Not `disabled`, which would drop the keyboard's focus at every shot.
      button.ariaDisabled = String(!open || shot !== "");
    }
  };
}
