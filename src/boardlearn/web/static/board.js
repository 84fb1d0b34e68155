// The board on which the person moves: a figure, under a button for each place.
// The server lists the routes, each from a source (null for a new piece) to a target.

import { Figure, element } from "./figure.js";

const STEP_MS = 160;
const DRAG_PIXELS = 6;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const isStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/** Gives the eye time to follow. */
export const pause = (ms) => isStill() || new Promise((resolve) => setTimeout(resolve, ms));

export class Board {
  #routes = [];
  #held = null;
  #bound = null; // in the middle of a move, the piece that alone can go on
  #isWaiting = false;
  #slot = 0; // the last to have had the focus
  #drag = null;
  #byKeyboard = false;

  /** `onRefusal(source, target)` is called for a click or a drag that makes no move, `onMiss()` for a drag that ends on no place,
      and `onChoice()` for any that may make one. */
  constructor(root, layout, handlers) {
    Object.assign(this, { root, layout, ...handlers, figure: new Figure(layout.boxes) });
    this.ghost = element("div", "ghost");
    this.ghost.hidden = true;
    this.buttons = layout.boxes.map((box, slot) => {
      const button = element("button", ""), [left, top, width, height] = box.map((share) => `${100 * share}%`);
      Object.assign(button.style, { left, top, width, height });
      button.onclick = (event) => this.#click(this.figure.turned(slot), event.detail === 0);
      button.onfocus = () => (this.#slot = slot);
      button.onpointerdown = (event) => this.#press(event, this.figure.turned(slot));
      return button;
    });
    root.append(this.figure.root, ...this.buttons, this.ghost);
    root.onkeydown = (event) => this.#key(event);
    addEventListener("pointermove", (event) => this.#pull(event));
    addEventListener("pointerup", (event) => this.#release(event));
    addEventListener("pointercancel", () => this.#release(null));
  }

  show(view, side, isPartway) {
    Object.assign(this, { view, side });
    const { width, height, hasStacks } = this.figure.show(view.board, view.flipped);
    this.root.closest("main").style.setProperty("--ratio", width / height);
    this.root.classList.toggle("stacked", hasStacks);
    this.clear();
    this.#routes = view.routes;
    const landed = view.last.at(-1)?.[1];
    this.#held = this.#bound = isPartway && view.routes.every((route) => route.source === landed) ? (landed ?? null) : null;
    this.#isWaiting = view.turn !== side && !view.over && !view.fault;
    this.#draw();
    if (this.#bound !== null) this.#focusNext();
  }

  /** Takes any hints off the board. A grid's picture marks the last move itself, and any other gets arrows. */
  clear() {
    const { figure, view } = this;
    if (view) figure.light(view.deciding).point({ last: figure.hasStacks ? view.last : [] });
  }

  /** No move can be made until the next `show`. */
  lock() {
    [this.#routes, this.#held, this.#bound, this.#isWaiting] = [[], null, null, true];
    if (this.view) this.#draw();
  }

  /** Puts the focus before the first place, so that Tab goes through all that are marked. */
  rest() {
    this.root.focus({ preventScroll: true });
  }

  /** Brings the piece that has just moved along its shifts. */
  async slide(shifts) {
    if (!shifts.length || isStill()) return;
    const [source] = shifts[0], end = shifts.at(-1)[1];
    const piece = this.figure.picture.querySelector(`[data-cell="${end}"]`);
    if (!piece || (source === null && !this.layout.drops)) return; // a new piece just appears
    const [x, y] = this.figure.centre(end);
    const path = [source === null ? [x, 0] : this.figure.centre(source), ...shifts.map(([, to]) => this.figure.centre(to))];
    const frames = path.map(([a, b]) => ({ transform: `translate(${a - x}px, ${b - y}px)`, easing: "ease-in-out" }));
    piece.ownerSVGElement.append(piece.parentNode); // above the others
    piece.animate(frames, STEP_MS * shifts.length);
    await pause(STEP_MS * shifts.length);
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
    this.#held = place ?? this.#bound;
    this.onChoice();
    this.#draw();
  }

  #click(place, byKeyboard) {
    if (this.#drag?.isOver && !byKeyboard) return; // the end of a drag is no click
    this.#byKeyboard = byKeyboard;
    const route = this.#routeTo(place);
    if (route) return this.onRoute(route, false);
    if (place === this.#held) return this.#letGo();
    if (!this.#from(place).length) return this.#refuse(place, this.#held);
    this.#hold(place);
    this.#focusNext();
  }

  #letGo() {
    this.#hold(null);
    this.rest();
  }

  get #piecesMove() {
    return this.#routes.some(({ source }) => source !== null);
  }

  #refuse(place, held) {
    if (this.view?.stacks[place]?.colour === this.side && this.#piecesMove) this.onRefusal(place, null);
    else this.onRefusal(held, place);
  }

  /** The first on the screen, so that Tab goes on through all the others. */
  #focusNext() {
    if (this.#byKeyboard) this.buttons.find((button) => button.tabIndex === 0)?.focus();
  }

  #press(event, place) {
    const scrolls = event.pointerType === "touch" && !event.target.classList.contains("grip");
    this.#drag = event.button === 0 && !scrolls ? { place, x: event.clientX, y: event.clientY } : null;
  }

  #pull({ clientX: x, clientY: y }) {
    const drag = this.#drag;
    if (!drag || drag.isOver || (this.ghost.hidden && Math.hypot(x - drag.x, y - drag.y) < DRAG_PIXELS)) return;
    if (!this.#from(drag.place).length) {
      this.#drag = null;
      return this.#routeTo(drag.place) ? this.onChoice() : this.#refuse(drag.place, null);
    }
    if (this.ghost.hidden || this.#held !== drag.place) this.#hold(drag.place);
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
    if (!event || place === this.#held) return;
    if (slot < 0) return this.onMiss();
    this.#byKeyboard = false;
    const route = this.#routeTo(place);
    if (route) this.onRoute(route, true);
    else this.onRefusal(this.#held, place);
  }

  #key(event) {
    if (event.key === "Escape" && this.view) this.#letGo();
    if (event.key === "Tab" && !event.shiftKey && this.#isWaiting) {
      event.preventDefault(); // it would land on Take back
      this.#isWaiting = false; // but only once, since the server may be down
    }
    if (!(event.key in ARROWS) || event.altKey || !this.buttons.length) return;
    event.preventDefault();
    const [right, down] = ARROWS[event.key], [x, y, width, height] = this.layout.boxes[this.#slot];
    const ahead = this.layout.boxes
      .map(([a, b], at) => ({ at, along: (a - x) * right + (b - y) * down, aside: Math.abs((a - x) * down + (b - y) * right) }))
      .filter(({ along, aside }) => along > 0 && aside < 0.51 * (down ? width : height)); // rows of hexagons are half a cell apart
    this.buttons[ahead.sort((a, b) => a.along - b.along || a.aside - b.aside)[0]?.at ?? this.#slot].focus();
  }

  #draw() {
    const { names, stacks } = this.view, targets = this.#from(this.#held).map((route) => route.target);
    const onlyPlaces = this.#routes.length > 0 && !this.#piecesMove;
    this.buttons.forEach((button, slot) => {
      const place = this.figure.turned(slot), stack = stacks[place], canMove = this.#from(place).length > 0;
      const isOffered = canMove && this.#held === null;
      const role = place === this.#held ? "chosen" : targets.includes(place) ? "target" : isOffered ? "movable" : "";
      const pieces = stack && [this.layout.sides[stack.colour], stack.kind, stack.size > 1 && `× ${stack.size}`].filter(Boolean).join(" ");
      button.className = role;
      button.classList.toggle("grip", canMove || Boolean(stack && !onlyPlaces));
      button.classList.toggle("filled", Boolean(stack));
      button.classList.toggle("live", Boolean(this.#routeTo(place)));
      button.tabIndex = role === "target" || role === "movable" ? 0 : -1;
      button.ariaLabel = [names[place], pieces, role].filter(Boolean).join(", ");
    });
  }
}
