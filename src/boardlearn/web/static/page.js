// One tab's game: where it began and the moves since. The server works out everything else from those.

import { Board } from "./board.js";

const $ = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

async function ask(path, question) {
  const request = question && { method: "POST", body: JSON.stringify(question) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer. Start boardlearn play on this port again, then reload.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function complain(error) {
  $("error").textContent = error.message;
}

const setup = await ask("setup");
const board = new Board($("picture"), $("cells"), setup, play);
let game = { start: "", moves: [], side: 0, strength: setup.strength };
let view;
let asked = 0, explained = 0; // an answer to any but the latest question is dropped

function play(move) {
  return change({ moves: [...game.moves, move] }, 1);
}

/** Goes on to a changed game, and has the player reply. `hops` of the last move are acted out. */
async function change(changes, hops = 0) {
  const next = { ...game, ...changes }, ticket = ++asked;
  try {
    const shown = await ask("position", next);
    if (ticket !== asked) return;
    [game, view] = [next, shown];
    sessionStorage.setItem(setup.game, JSON.stringify(game));
    draw();
    const slid = hops && board.slide(view.last.slice(-hops - 1));
    if (view.over || view.turn === game.side) return explain();
    explained++;
    $("explanation").ariaBusy = setup.explains;
    const [{ move }] = await Promise.all([ask("move", game), slid]);
    if (ticket === asked) await change({ moves: [...game.moves, move] }, Infinity);
  } catch (error) {
    if (ticket !== asked) return;
    if (view) draw();
    complain(error);
  }
}

/** How many moves were made before this side's last one. Negative if it has made none. */
function beforeLastMove(side) {
  return game.moves.length - (view.turn === side ? 2 : 1);
}

function chips(moves) {
  return moves.map((move) => element("span", "", move));
}

function draw() {
  const yours = !view.over && view.turn === game.side, moves = yours ? view.moves : [];
  board.show(view, setup.turns && game.side === 1, moves);
  const offBoard = moves.filter((move) => !move.path.length);
  $("other-moves").replaceChildren(
    ...offBoard.map(({ text }) => Object.assign(element("button", "", text), { onclick: () => play(text) })),
  );
  $("status").textContent = view.over ? view.summary : yours ? "Your move" : "Thinking…";
  $("error").textContent = "";
  $("position").value = view.text;
  $("side").value = game.side;
  $("strength").value = game.strength;
  $("undo").disabled = beforeLastMove(game.side) < 0;
  $("played").replaceChildren(...chips(game.moves));
}

async function explain() {
  const ticket = ++explained, panel = $("explanation");
  const subject = document.querySelector("#subject :checked").value;
  const count = subject === "last" ? beforeLastMove(1 - game.side) : game.moves.length;
  let parts = [];
  if (!setup.explains) {
    parts = [element("p", "remark", `${setup.player} has no Ṽ, so there is nothing to explain.`)];
  } else if (count < 0) {
    parts = [element("p", "remark", "It has not moved yet.")];
  } else if (subject !== "none") {
    panel.ariaBusy = true;
    const played = game.moves[count], moves = subject === "now" ? view.moves : [];
    try {
      const { charts, line } = await ask("explanation", { ...game, moves: game.moves.slice(0, count) });
      parts = charts.flatMap(([heading, bars]) => [
        element("h2", "", heading),
        element("table", "", ...bars.map((bar) => row(bar, played, moves))),
      ]);
      if (line.length) parts.push(element("h2", "", "Expected line"), element("p", "moves", ...chips(line)));
    } catch (error) {
      parts = [element("p", "remark", error.message)];
    }
  }
  if (ticket !== explained) return;
  panel.replaceChildren(...parts);
  panel.ariaBusy = false;
}

function row({ label, note, text, length }, played, moves) {
  const bar = element("div", length < 0 ? "negative" : "");
  bar.style.width = `${50 * Math.abs(length)}%`;
  bar.style.marginLeft = `${50 + 50 * Math.min(length, 0)}%`;
  const made = element(
    "tr", label === played ? "played" : "",
    element("th", "", label),
    element("td", "note", label === played ? "played" : note),
    element("td", "number", text),
    element("td", "track", bar),
  );
  const path = moves.find((move) => move.text === label)?.path ?? [];
  made.onpointerenter = () => board.hint(path);
  made.onpointerleave = () => board.hint([]);
  return made;
}

async function download() {
  const { name, text } = await ask("record", game);
  const link = Object.assign(element("a", ""), { download: name, href: URL.createObjectURL(new Blob([text])) });
  link.click();
  URL.revokeObjectURL(link.href);
}

document.title = `boardlearn: ${setup.game}`;
$("title").textContent = `${setup.game} against ${setup.player}`;
$("side").append(...setup.sides.map((name, colour) => new Option(name, colour)));
$("strength").append(...setup.strengths.map(([value, name]) => new Option(name, value)));
$("strength-field").hidden = !setup.strengths.length;
$("subject").hidden = !setup.explains;

$("side").onchange = () => change({ side: Number($("side").value) });
$("strength").onchange = () => change({ strength: $("strength").value });
$("subject").onchange = explain;
$("undo").onclick = () => change({ moves: game.moves.slice(0, beforeLastMove(game.side)) });
$("new").onclick = () => change({ start: "", moves: [] });
$("download").onclick = () => download().catch(complain);
$("position").onfocus = () => $("position").select();
$("setup").onsubmit = async (event) => {
  event.preventDefault();
  const pasted = { start: $("position").value, moves: [] };
  // Whoever sets up a position wants to look at it, so they take the side to move.
  await ask("position", pasted).then(({ turn }) => change({ ...pasted, side: turn }), complain);
};

// A reload keeps the game, though the server may now have another player.
const saved = JSON.parse(sessionStorage.getItem(setup.game)) ?? {};
if (!setup.strengths.some(([value]) => value === saved.strength)) delete saved.strength;
await change(saved);
if (!view) await change({});
