// The board: the server's picture, under a button for each cell. A move is the path of cells to click.

const STEP_MS = 160;
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export class Board {
  #clicked = [];
  #moves = [];

  constructor(picture, grid, layout, onMove) {
    Object.assign(this, { picture, grid, layout, onMove });
    grid.style.gridTemplateColumns = `repeat(${layout.columns}, 1fr)`;
    this.buttons = layout.labels.map((_, place) => {
      const button = grid.appendChild(document.createElement("button"));
      button.onclick = (event) => this.#click(this.#turned(place), event.detail === 0);
      button.onkeydown = (event) => this.#key(event, place);
      button.onpointerenter = () => this.#light("aimed", [this.#meant(this.#turned(place))]);
      return button;
    });
    grid.onpointerleave = () => this.#light("aimed", []);
  }

  /** Shows a position, in which the person may make these moves. */
  show(view, flipped, moves) {
    Object.assign(this, { view, flipped });
    this.#moves = moves.filter((move) => move.path.length);
    this.#clicked = [];
    this.#draw();
  }

  /** Brings the piece that has just moved along its path. */
  async slide(path) {
    const { columns, drops } = this.layout;
    const end = path.at(-1);
    const piece = this.picture.querySelector(`[data-cell="${end}"]`);
    if (drops) path = [end % columns, end];
    if (!piece || path.length < 2 || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const [row, column] = this.#at(this.#turned(end));
    const frames = path.map((cell) => {
      const [r, c] = this.#at(this.#turned(cell));
      return { transform: `translate(${100 * (c - column)}px, ${100 * (r - row)}px)`, easing: "ease-in-out" };
    });
    piece.ownerSVGElement.append(piece.parentNode); // above the others
    const duration = STEP_MS * (path.length - 1);
    piece.animate(frames, duration);
    await new Promise((resolve) => setTimeout(resolve, duration));
  }

  hint(path) {
    this.#light("hinted", path);
  }

  /** A cell's place on the screen, or the cell at a place. */
  #turned(number) {
    return this.flipped ? this.buttons.length - 1 - number : number;
  }

  #at(place) {
    return [Math.floor(place / this.layout.columns), place % this.layout.columns];
  }

  #light(name, cells) {
    this.buttons.forEach((button, place) => button.classList.toggle(name, cells.includes(this.#turned(place))));
  }

  #following(clicked) {
    return this.#moves.filter((move) => clicked.every((cell, i) => move.path[i] === cell));
  }

  #next() {
    return this.#following(this.#clicked).map((move) => move.path[this.#clicked.length]);
  }

  /** Where pieces drop, a click anywhere in a column means its free cell. */
  #meant(cell) {
    const { columns, drops } = this.layout;
    return (drops ? this.#next().find((free) => free % columns === cell % columns) : cell) ?? cell;
  }

  #click(cell, byKeyboard) {
    if (!this.#moves.length) return;
    cell = this.#meant(cell);
    const again = this.#clicked.length === 1 && this.#clicked[0] === cell;
    const options = again ? [] : [[...this.#clicked, cell], [cell]];
    this.#clicked = options.find((clicked) => this.#following(clicked).length) ?? [];
    const made = this.#following(this.#clicked).find((move) => move.path.length === this.#clicked.length);
    if (made) {
      this.#moves = [];
      return this.onMove(made.text);
    }
    this.#draw();
    if (byKeyboard && this.#clicked.length) this.buttons[this.#turned(this.#next()[0])].focus();
  }

  #key(event, place) {
    if (event.key === "Escape" && this.#moves.length) {
      this.#clicked = [];
      this.#draw();
    } else if (event.key in ARROWS && !event.altKey) {
      event.preventDefault();
      const [row, column] = this.#at(place).map((n, axis) => n + ARROWS[event.key][axis]);
      if (column >= 0 && column < this.layout.columns) this.buttons[row * this.layout.columns + column]?.focus();
    }
  }

  #draw() {
    const clicked = this.#clicked, next = this.#next(), { pieces, board } = this.view;
    this.picture.innerHTML = clicked.length > 1 ? this.#following(clicked)[0].partway[clicked.length - 2] : board;
    this.buttons.forEach((button, place) => {
      const cell = this.#turned(place), offered = next.includes(cell), chosen = cell === clicked.at(-1);
      const movable = offered && !clicked.length && pieces[cell];
      const role = chosen ? "chosen" : movable ? "movable" : offered ? "target" : "";
      const [row, column] = this.#at(place);
      const name = this.layout.labels[cell] || `row ${row + 1}, column ${column + 1}`;
      button.className = role;
      button.classList.toggle("live", next.includes(this.#meant(cell)));
      button.tabIndex = offered ? 0 : -1;
      button.ariaLabel = [name, pieces[cell], role].filter(Boolean).join(", ");
    });
  }
}
