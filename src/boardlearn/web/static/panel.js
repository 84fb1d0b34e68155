// The panel: a player's opinion of one position, in words, on boards and as bars.

import { Figure, element } from "./figure.js";

const KINDS = ["best", "next"];

export const remark = (text) => element("p", "remark", ...unbroken(text));
export const chips = (moves, colours) => moves.map((move, i) => element("span", colours[i] ? "second" : "first", move));

/** `figure` shows the position that is explained. It is the board itself, or else it is placed in the panel. */
export function opinionOf(opinion, figure, { isPlayed, flipped }) {
  const { reason, moves, lines, terms } = opinion, hasPlaces = figure.boxes.length > 0;
  const arrows = { next: moves[1]?.shifts ?? [], best: moves[0].shifts };
  const rest = () => figure.point(arrows);
  rest();
  const legend = [
    isPlayed && "The board before its move.",
    hasPlaces && arrows.best.length && "Green marks the first move of the list.",
    hasPlaces && arrows.next.length && "Orange marks the second.",
  ];
  const caption = legend.filter(Boolean).join(" ");
  const moveRows = moves.map((bar, i) => {
    const made = row({ ...bar, note: isPlayed && i === 0 ? "played" : "" });
    const show = () => figure.point({ [KINDS[i] ?? "other"]: bar.shifts });
    made.dataset.move = bar.label;
    return Object.assign(made, { tabIndex: 0, onmouseenter: show, onfocus: show, onmouseleave: rest, onblur: rest });
  });
  const words = element("div", "reason", ...reason.map((sentence) => element("p", "", ...unbroken(sentence))));
  return [
    words,
    element("div", isPlayed ? "explained beside" : "explained",
      element("div", "subject", ...(isPlayed ? [figure.root] : []), remark(caption)),
      element("div", "charts",
        element("h2", "", opinion.heading),
        element("div", "ranking", element("table", "", ...moveRows)),
        remark(opinion.unlisted ? `Moves not listed: ${opinion.unlisted}.` : ""),
        element("h2", "", opinion.value),
        remark(`That is for the board ${isPlayed ? "before its move" : "as it stands"}, with no look ahead.${terms.length ? " It is the sum of these terms." : ""}`),
        element("table", "terms", ...terms.map(row)),
      ),
    ),
    element("h2", "", lines.length > 1 ? "Where it expects the first two moves to lead" : "Where it expects that to lead"),
    element("div", "lines", ...lines.map((line, i) => outlook(line, KINDS[i], figure.boxes, flipped))),
    remark(hasPlaces && lines.some((line) => line.differing.length) ? "Pieces are framed where the other board differs." : ""),
  ];
}

/** Holds the place of the exact solver's verdict, which may come late. */
export const solverAtWork = () => element("p", "remark solver", "The numbers are estimates. The exact solver is at work…");

/** Adds that verdict, and the solver's result for each move. */
export function addVerdict(panel, { verdict, moves }, isPlayed) {
  const subject = isPlayed ? "the board before its move" : "this", waiting = panel.querySelector(".solver");
  if (verdict) {
    waiting?.remove();
    panel.prepend(element("p", "verdict", `Solved exactly: with perfect play, ${subject} is a ${verdict}.`));
  } else if (waiting) {
    waiting.textContent = "The numbers are estimates. The exact solver has no result here.";
  }
  for (const made of panel.querySelectorAll("[data-move]")) {
    const note = made.querySelector(".note"), solved = moves[made.dataset.move];
    note.textContent = [note.textContent, solved && `solved: ${solved}`].filter(Boolean).join(", ");
  }
}

/** Keeps a move such as 11-15 on one line. */
function unbroken(sentence) {
  return sentence.split(/(\w{1,4}(?:[-x/]\w{1,4})+)/).map((part, i) => (i % 2 ? element("span", "unbroken", part) : part));
}

function outlook({ board, moves, colours, differing }, kind, boxes, flipped) {
  const figure = new Figure(boxes).show(board, flipped).light(differing);
  return element("div", kind, figure.root, element("p", "moves", ...chips(moves, colours)));
}

function row({ label, note, text, length }) {
  const bar = element("div", length < 0 ? "negative" : "");
  bar.style.width = `${50 * Math.abs(length)}%`;
  bar.style.marginLeft = `${50 + 50 * Math.min(length, 0)}%`;
  return element(
    "tr", note === "played" ? "played" : "",
    element("th", "", ...unbroken(label)),
    element("td", "note", note),
    element("td", "number", text),
    element("td", "track", bar),
  );
}
