// The panel: a player's opinion of one position, in words, on boards and as bars.

import { Figure, element } from "./figure.js";

const PATTERNS = "Ṽ is a sum. Most of its terms look at a few squares, and have a weight for each way that pieces can stand there.";
const FEATURES = "Ṽ is a sum. Each term is a weight times a feature, which is something counted on the board.";
const SCALE = "A ply is one move by one side. A learned Ṽ aims at +100 for a win, and −100 for a loss.";

export const remark = (text) => element("p", "remark", ...unbroken(text));
export const chips = (moves) => moves.map((move) => element("span", "", move));

/** `figure` shows the position that is explained. It is the board itself, or else it is placed in the panel. */
export function opinionOf(opinion, figure, { isPlayed, flipped }) {
  const { reason, moves, lines, terms } = opinion, hasPlaces = figure.boxes.length > 0;
  const arrows = { next: moves[1]?.shifts ?? [], best: moves[0].shifts };
  const rest = () => figure.light([]).point(arrows);
  rest().label(opinion.worths);
  const legend = [
    moves[0].shifts.length && `Green marks the best move${moves[1] ? ", and orange the next best" : ""}.`,
    Object.keys(opinion.worths).length && `The numbers are worths. ${opinion.worth}.`,
  ];
  const caption = [isPlayed && "The board before its move.", ...(hasPlaces ? legend : [])].filter(Boolean).join(" ");
  const moveRows = moves.map((bar, i) => {
    const made = row({ ...bar, note: isPlayed && i === 0 ? "played" : "" }, () => figure.point({ best: bar.shifts }), rest);
    made.dataset.move = bar.label;
    return made;
  });
  const termRows = terms.map((bar) => row(bar, () => figure.point({}).light(bar.places), rest));
  const words = element("div", "reason", ...reason.map((sentence) => element("p", "", ...unbroken(sentence))));
  return [
    words,
    element("div", isPlayed ? "explained beside" : "explained",
      element("div", "subject", ...(isPlayed ? [figure.root] : []), remark(caption)),
      element("div", "charts",
        element("h2", "", opinion.heading),
        element("div", "ranking", element("table", "", ...moveRows)),
        remark(opinion.unlisted ? `${opinion.unlisted} weaker moves are not listed.` : ""),
        remark(SCALE),
        element("h2", "", opinion.value),
        remark(`That is the board as it stands, with no look ahead${opinion.forced ? ", so it misses the capture that is due" : ""}.`),
        ...(terms.length ? [element("table", "terms", ...termRows)] : []),
        remark(terms.length ? `${opinion.patterns ? PATTERNS : FEATURES} Point at a term to light its squares.` : ""),
      ),
    ),
    element("h2", "", lines.length > 1 ? "Where it expects the best two moves to lead" : "Where it expects that to lead"),
    element("div", "lines", ...lines.map((line, i) => outlook(line, i ? "next" : "best", figure.boxes, flipped))),
    remark(hasPlaces && lines.length > 1 ? "The pieces that one board has and the other lacks are framed, and show their worths." : ""),
  ];
}

/** Adds the exact solver's verdict, and its result for each move. */
export function addVerdict(panel, { verdict, moves }, isPlayed) {
  if (!verdict) return;
  panel.prepend(element("p", "verdict", `Solved exactly: with perfect play, ${isPlayed ? "the board before its move" : "this"} is a ${verdict}.`));
  for (const made of panel.querySelectorAll("[data-move]")) {
    const note = made.querySelector(".note");
    note.textContent = [note.textContent, moves[made.dataset.move]].filter(Boolean).join(", ");
  }
}

/** Keeps a move such as 11-15 on one line. */
function unbroken(sentence) {
  return sentence.split(/(\d+(?:-\d+)+)/).map((part, i) => (i % 2 ? element("span", "unbroken", part) : part));
}

function outlook({ board, worths, moves, differing }, kind, boxes, flipped) {
  const shown = Object.fromEntries(Object.entries(worths).filter(([place]) => differing.includes(Number(place))));
  const figure = new Figure(boxes).show(board, flipped).light(differing).label(shown);
  return element("div", kind, figure.root, element("p", "moves", ...chips(moves)));
}

function row({ label, note, text, length }, onEnter, onLeave) {
  const bar = element("div", length < 0 ? "negative" : "");
  bar.style.width = `${50 * Math.abs(length)}%`;
  bar.style.marginLeft = `${50 + 50 * Math.min(length, 0)}%`;
  const made = element(
    "tr", note === "played" ? "played" : "",
    element("th", "", label),
    element("td", "note", note),
    element("td", "number", text),
    element("td", "track", bar),
  );
  return Object.assign(made, { tabIndex: 0, onmouseenter: onEnter, onfocus: onEnter, onmouseleave: onLeave, onblur: onLeave });
}
