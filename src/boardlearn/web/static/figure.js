// The server's picture of a board, with marks over it: arrows and lit places.

/** Strings among the children become text, never markup. */
export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export class Figure {
  constructor(boxes) {
    this.boxes = boxes;
    this.picture = element("div", "picture");
    this.marks = shape("svg", { class: "marks" });
    this.layers = Object.fromEntries(
      ["lit", "arrows"].map((name) => [name, this.marks.appendChild(shape("g", { class: name }))]),
    );
    this.root = element("div", "figure", this.picture, this.marks);
  }

  /** The markup is an SVG picture, or else a <pre> of the board as text. */
  show(markup, flipped) {
    this.picture.innerHTML = markup;
    const shown = this.picture.firstChild, { width, height } = shown.viewBox?.baseVal ?? { width: 1, height: 1 };
    if (!shown.viewBox) shown.style.setProperty("--columns", Math.max(...shown.textContent.split("\n").map((line) => line.length)));
    this.root.ariaHidden = Boolean(shown.viewBox);
    Object.assign(this, { flipped, width, height });
    this.marks.setAttribute("viewBox", `0 0 ${width} ${height}`);
    for (const layer of Object.values(this.layers)) layer.replaceChildren();
    return this;
  }

  /** A place's number among the boxes on the screen, or the place of a box. */
  turned(number) {
    return this.flipped ? this.boxes.length - 1 - number : number;
  }

  /** In the picture's own units. */
  box(place) {
    const [x, y, width, height] = this.boxes[this.turned(place)].map((n, i) => n * (i % 2 ? this.height : this.width));
    return { x, y, width, height };
  }

  /** Whether places are tall, as the points of backgammon are. */
  get hasStacks() {
    return this.boxes.length > 0 && this.box(0).height > 1.5 * this.box(0).width;
  }

  centre(place) {
    const { x, y, width, height } = this.box(place);
    return [x + width / 2, y + height / 2];
  }

  light(places) {
    return this.#fill("lit", () => places.map((place) => shape("rect", this.box(place))));
  }

  /** For each kind of arrow, its shifts. Where places are tall each arrow has a lane, so that none hides another. */
  point(kinds) {
    const all = Object.entries(kinds).flatMap(([kind, shifts]) => shifts.map((shift) => [kind, shift]));
    const lane = (i) => (this.hasStacks ? (i - (all.length - 1) / 2) * Math.min(0.8, 4.4 / all.length) : 0);
    return this.#fill("arrows", () => all.flatMap(([kind, shift], i) => this.#arrow(kind, shift, lane(i))));
  }

  #fill(layer, make) {
    if (this.boxes.length) this.layers[layer].replaceChildren(...make());
    return this;
  }

  /** A piece that comes from nowhere gets a dashed ring, which is unlike any piece. A hit gets a red cross. */
  #arrow(kind, [source, target, isHit], lane) {
    const size = this.box(target).width, [x, y] = this.centre(target);
    const ring = { class: kind, cx: x, cy: y, r: 0.33 * size, "stroke-width": size / 12, pathLength: 24 };
    if (source === null) return [shape("circle", ring)];
    const [fromX, fromY] = this.centre(source), length = Math.hypot(x - fromX, y - fromY) / size;
    const tail = this.hasStacks ? 0 : 0.25, neck = length - 0.38;
    const turn = (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI;
    const arrow = shape("path", {
      class: kind,
      d: `M${tail} -.07H${neck}V-.22L${length} 0L${neck} .22V.07H${tail}Z`,
      transform: `translate(${fromX} ${fromY + lane * size}) rotate(${turn}) scale(${size})`,
    });
    if (!isHit) return [arrow];
    const cross = shape("path", {
      class: "hit",
      d: "M-.08 -.36H.08V-.08H.36V.08H.08V.36H-.08V.08H-.36V-.08H-.08Z",
      transform: `translate(${x} ${y + lane * size}) rotate(45) scale(${size})`,
    });
    return [arrow, cross];
  }
}
