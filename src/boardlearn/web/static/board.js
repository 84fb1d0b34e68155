// The board on which the person moves: a figure, under a button for each place.
// The server lists the routes, each from a source (null for a new piece) to a target.

import { Figure, element } from "./figure.js";

const STEP_MS = 160;
const DRAG_PIXELS = 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Board {
  #routes = [];
  #held = null;
  #drag = null;
  #byKeyboard = false;

  /** `onRefusal(source, target)` is called for a click that makes no move, and `onChoice()` for one that may. */
  constructor(root, layout, handlers) {
    Object.assign(this, { root, layout, ...handlers, figure: new Figure(layout.boxes) });
    this.ghost = element("div", "ghost");
    this.ghost.hidden = true;
    this.buttons = layout.boxes.map((box, slot) => {
      const button = element("button", ""), [left, top, width, height] = box.map((share) => `${100 * share}%`);
      Object.assign(button.style, { left, top, width, height });
      button.onclick = (event) => this.#click(this.figure.turned(slot), event.detail === 0);
      button.onkeydown = (event) => this.#key(event, slot);
      button.onpointerdown = (event) => this.#press(event, this.figure.turned(slot));
      return button;
    });
    root.append(this.figure.root, ...this.buttons, this.ghost);
    addEventListener("pointermove", (event) => this.#pull(event));
    addEventListener("pointerup", (event) => this.#release(event));
    addEventListener("pointercancel", () => this.#release(null));
  }

  /** In the middle of a move, the piece that alone can go on stays in hand. */
  show(view, side, isPartway) {
    Object.assign(this, { view, side });
    const { width, height, hasStacks } = this.figure.show(view.board, view.flipped);
    this.root.closest("main").style.setProperty("--ratio", width / height);
    this.root.classList.toggle("stacked", hasStacks);
    this.clear();
    this.#routes = view.routes;
    const landed = view.last.at(-1)?.[1];
    this.#held = isPartway && view.routes.every((route) => route.source === landed) ? landed : null;
    this.#draw();
    if (isPartway) this.#focusNext();
  }

  /** Takes any hints off the board. A grid's picture marks the last move itself, and any other gets arrows. */
  clear() {
    const { figure, view } = this;
    figure.light(view.deciding).point({ last: figure.hasStacks ? view.last : [] });
  }

  /** No move can be made until the next `show`. */
  lock() {
    [this.#routes, this.#held] = [[], null];
    if (this.view) this.#draw();
  }

  /** Brings the piece that has just moved along its shifts. */
  async slide(shifts) {
    if (!shifts.length || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const [source] = shifts[0], end = shifts.at(-1)[1];
    const piece = this.figure.picture.querySelector(`[data-cell="${end}"]`);
    if (!piece || (source === null && !this.layout.drops)) return;
    const [x, y] = this.figure.centre(end);
    const path = [source === null ? [x, 0] : this.figure.centre(source), ...shifts.map(([, to]) => this.figure.centre(to))];
    const frames = path.map(([a, b]) => ({ transform: `translate(${a - x}px, ${b - y}px)`, easing: "ease-in-out" }));
    piece.ownerSVGElement.append(piece.parentNode); // above the others
    piece.animate(frames, STEP_MS * shifts.length);
    await new Promise((resolve) => setTimeout(resolve, STEP_MS * shifts.length));
  }

  #from(source) {
    return this.#routes.filter((route) => route.source === source);
  }

  /** Where pieces drop, a click anywhere in a column means its free cell. */
  #routeTo(place) {
    const column = (at) => this.figure.box(at).x;
    const means = ({ target }) => target === place || (this.layout.drops && column(target) === column(place));
    return this.#from(this.#held).find(means);
  }

  #hold(place) {
    this.#held = place;
    this.onChoice();
    this.#draw();
  }

  #click(place, byKeyboard) {
    if (this.#drag?.isOver && !byKeyboard) return; // the end of a drag is no click
    this.#byKeyboard = byKeyboard;
    const route = this.#routeTo(place), isOwn = this.view?.stacks[place]?.colour === this.side;
    if (route) return this.onRoute(route, false);
    if (place === this.#held) return this.#hold(null);
    if (this.#from(place).length) {
      this.#hold(place);
      return this.#focusNext();
    }
    const piecesMove = this.#routes.some(({ source }) => source !== null);
    if (isOwn && piecesMove) this.onRefusal(place, null);
    else this.onRefusal(this.#held, place);
  }

  /** The first on the screen, so that Tab goes on through all the others. */
  #focusNext() {
    if (this.#byKeyboard) this.buttons.find((button) => button.tabIndex === 0)?.focus();
  }

  #press(event, place) {
    const canMove = event.button === 0 && this.#from(place).length;
    this.#drag = canMove ? { place, x: event.clientX, y: event.clientY } : null;
  }

  #pull({ clientX: x, clientY: y }) {
    const drag = this.#drag;
    if (!drag || drag.isOver || (this.ghost.hidden && Math.hypot(x - drag.x, y - drag.y) < DRAG_PIXELS)) return;
    if (this.#held !== drag.place) this.#hold(drag.place);
    const board = this.root.getBoundingClientRect(), width = `${80 * this.layout.boxes[0][2]}%`;
    Object.assign(this.ghost.style, { left: `${x - board.x}px`, top: `${y - board.y}px`, width });
    this.ghost.hidden = false;
  }

  #release(event) {
    if (this.ghost.hidden) return (this.#drag = null);
    this.ghost.hidden = true;
    this.#drag = { isOver: true };
    setTimeout(() => this.#drag?.isOver && (this.#drag = null));
    const slot = event ? this.buttons.indexOf(document.elementFromPoint(event.clientX, event.clientY)) : -1;
    const place = this.figure.turned(slot);
    if (slot < 0 || place === this.#held) return;
    this.#byKeyboard = false;
    const route = this.#routeTo(place);
    if (route) this.onRoute(route, true);
    else this.onRefusal(this.#held, place);
  }

  #key(event, slot) {
    if (event.key === "Escape") this.#hold(null);
    if (!(event.key in ARROWS) || event.altKey) return;
    event.preventDefault();
    const [right, down] = ARROWS[event.key], [x, y] = this.layout.boxes[slot];
    const ahead = this.layout.boxes
      .map(([a, b], at) => ({ at, along: (a - x) * right + (b - y) * down, aside: Math.abs((a - x) * down + (b - y) * right) }))
      .filter(({ along, aside }) => along > 0 && aside === 0);
    this.buttons[ahead.sort((a, b) => a.along - b.along)[0]?.at]?.focus();
  }

  #draw() {
    const { names, stacks } = this.view, targets = this.#from(this.#held).map((route) => route.target);
    this.buttons.forEach((button, slot) => {
      const place = this.figure.turned(slot), stack = stacks[place], canMove = this.#from(place).length > 0;
      const isOffered = canMove && this.#held === null;
      const role = place === this.#held ? "chosen" : targets.includes(place) ? "target" : isOffered ? "movable" : "";
      const pieces = stack && `${this.layout.sides[stack.colour]} ${stack.kind}${stack.size > 1 ? ` × ${stack.size}` : ""}`;
      button.className = role;
      button.classList.toggle("grip", canMove);
      button.classList.toggle("live", Boolean(this.#routeTo(place)));
      button.tabIndex = role === "target" || role === "movable" ? 0 : -1;
      button.ariaLabel = [names[place], pieces, role].filter(Boolean).join(", ");
    });
  }
}
