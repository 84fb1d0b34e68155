// The page. Whatever the person does changes the game at once, and `update` then brings the screen after it.

import { Board } from "./board.js";
import { Figure, element } from "./figure.js";
import { Games, read, shown, write } from "./games.js";
import { Refusal, ask } from "./link.js";
import { addVerdict, chips, opinionOf, remark } from "./panel.js";

const $ = (id) => document.getElementById(id);
const onTrouble = (text) => ($("trouble").textContent = text);
const say = (text) => ($("error").textContent = text);

const setup = await ask("setup", null, onTrouble);
const games = new Games(setup.game);
const board = new Board($("board"), setup, { onRoute, onRefusal, onChoice: () => say("") });
let view = null; // of the game as it stands, or null while the server has yet to give it
let updates = 0, explanations = 0; // an answer to any but the latest question is dropped

/** Null if the answer is no longer wanted, or if the question is refused, which is then said. */
async function about(path, question, isWanted) {
  try {
    return await ask(path, { ...question, strength: $("strength").value, server: setup.server }, onTrouble, isWanted);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(error.message);
    return null;
  }
}

/** Shows the game as it now stands, and has the player reply. The last `shifts` are acted out. */
async function update(shifts = 0) {
  const ticket = ++updates, isWanted = () => ticket === updates;
  view = null;
  explanations++;
  board.lock();
  say("");
  drawControls();
  const shown = await about("position", games.question(), isWanted);
  if (!shown) return;
  view = shown;
  games.rolled(view);
  board.show(view, games.now.side, games.now.steps.length > 0);
  drawControls();
  const slid = shifts && board.slide(view.last.slice(-shifts));
  if (view.over || view.turn === games.now.side) return explain();
  $("explanation").ariaBusy = true;
  const [reply] = await Promise.all([about("move", games.question(), isWanted), slid]);
  if (!isWanted()) return;
  if (!reply) return ($("status").textContent = `${setup.player} cannot move`);
  games.play({ ...reply, colour: view.turn, player: setup.player });
  await update(Infinity);
}

function play(move, shifts) {
  games.play({ move, colour: games.now.side, by: setup.human });
  update(shifts);
}

function onRoute({ actions, move }, isDragged) {
  const shifts = isDragged ? 0 : actions.length;
  if (move !== null) return play(move, shifts);
  games.change({ steps: [...games.now.steps, actions] });
  update(shifts);
}

async function onRefusal(source, target) {
  if (!view) return say("Wait a moment for the board.");
  if (view.over) return say("The game is over. Take a move back, or begin a new game.");
  if (view.turn !== games.now.side) return say("Wait for its move.");
  if (!view.routes.length) return say("No move can be made on the board. Use a button.");
  if (source === null && view.routes.every((route) => route.source !== null) && !games.now.steps.length) {
    return say(`First choose one of the marked pieces. You play ${setup.sides[games.now.side]}.`);
  }
  const shown = view, answer = await about("refusal", { ...games.question(), refused: [source, target] }, () => view === shown);
  if (answer) say(answer.rule);
}

function status() {
  if (view.over) return view.summary;
  if (view.turn !== games.now.side) return view.roll ? `It rolls ${view.rollText}…` : "Thinking…";
  return view.roll ? `Your move: you rolled ${view.rollText}` : "Your move";
}

/** What has happened since the person's last move. */
function news() {
  const { turns, side } = games.now, runs = [];
  for (const { roll, rollText, move, colour } of turns.slice(turns.findLastIndex((turn) => turn.by === setup.human) + 1)) {
    const who = colour === side && !move ? "You" : "It";
    if (who !== runs.at(-1)?.who) runs.push({ who, deeds: [] });
    runs.at(-1).deeds.push([roll && `rolled ${rollText ?? roll}`, move && `played ${move}`].filter(Boolean).join(" and "));
  }
  return runs.map(({ who, deeds }) => `${who} ${deeds.join(", then ")}.`).join(" ");
}

function drawControls() {
  const { turns, side } = games.now;
  const button = (move) => Object.assign(element("button", "", move), { onclick: () => play(move, 1) });
  $("other-moves").replaceChildren(...(view?.buttons ?? []).map(button));
  $("board").ariaBusy = !view;
  $("side").value = side;
  $("undo").disabled = !games.canTakeBack;
  $("earlier").hidden = !games.earlier.length;
  $("played").replaceChildren(...chips(turns.map(shown), turns.map((turn) => turn.colour)));
  if (!view) return;
  $("status").textContent = status();
  $("detail").textContent = view.remark || `${news()} ${view.reason}`.trim();
  $("text").textContent = view.text;
}

async function explain() {
  const ticket = ++explanations, isWanted = () => ticket === explanations, panel = $("explanation");
  if (!view || (!view.over && view.turn !== games.now.side)) return; // `update` will come back here
  const subject = document.querySelector("#subject :checked").value, isPlayed = subject === "last";
  const { turns, side, steps } = games.now, { flipped } = view;
  const number = turns.findLastIndex((turn) => turn.move && turn.colour !== side && turn.by !== setup.human), turn = turns[number];
  const fill = (...parts) => {
    panel.replaceChildren(...parts);
    panel.ariaBusy = false;
  };
  board.clear();
  if (view.over) return fill(element("p", "verdict", `${view.summary}. ${view.reason}`));
  if (subject === "none") return fill();
  if (isPlayed && !turn) return fill(remark("It has not moved yet."));
  if (!isPlayed && steps.length) return fill(remark("Finish your move, or take its steps back, to see the hints."));

  const question = games.question(isPlayed ? number : undefined);
  panel.ariaBusy = true;
  if (!setup.explains) {
    fill(remark(`${setup.player} has no Ṽ to explain.`));
  } else if (isPlayed && turn.player !== setup.player) {
    fill(remark(`That move was made by ${turn.by}, which this server does not have.`));
  } else {
    const opinion = await about("explanation", { ...question, notes: isPlayed ? turn.notes : null }, isWanted);
    if (!opinion) return isWanted() && fill();
    const figure = isPlayed ? new Figure(setup.boxes).show(opinion.board, flipped) : board.figure;
    fill(...opinionOf(opinion, figure, { isPlayed, flipped }));
  }
  const verdict = await about("verdict", question, isWanted);
  if (verdict) addVerdict(panel, verdict, isPlayed);
}

async function download() {
  const file = await about("record", { ...games.question(), movers: games.movers() });
  if (!file) return;
  const link = Object.assign(element("a", ""), { download: file.name, href: URL.createObjectURL(new Blob([file.text])) });
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Whoever sets up a position wants to look at it, so they take the side to move. */
async function setUp(event) {
  event.preventDefault();
  const start = $("position").value.trim();
  if (!start) return say("Paste a position into the box first.");
  const found = await about("position", { start }, () => $("position").value.trim() === start);
  if (!found) return;
  $("position").value = "";
  games.begin({ start, side: found.rolls[0]?.colour ?? found.turn });
  update();
}

/** A handler that changes the game. */
const changing = (change) => () => {
  change();
  update();
};

document.title = `boardlearn: ${setup.game}`;
$("title").textContent = setup.server;
$("side").append(...setup.sides.map((name, colour) => new Option(name, colour)));
$("strength").append(...setup.strengths.map(([value, name]) => new Option(name, value)));
$("strength-field").hidden = !setup.strengths.length;

// A reload keeps the choices, though the server may now have another player.
const strength = read("sessionStorage", `strength of ${setup.server}`);
$("strength").value = setup.strengths.some(([value]) => value === strength) ? strength : setup.strength;
for (const choice of document.querySelectorAll("#subject input")) {
  choice.checked = choice.value === (read("sessionStorage", "subject") ?? read("localStorage", "subject") ?? "last");
}

$("side").onchange = changing(() => games.change({ side: Number($("side").value), steps: [] }));
$("undo").onclick = changing(() => games.takeBack());
$("new").onclick = changing(() => games.begin({}));
$("earlier").onclick = changing(() => games.goBack());
$("strength").onchange = () => {
  write("sessionStorage", `strength of ${setup.server}`, $("strength").value);
  explain();
};
$("subject").onchange = ({ target }) => {
  for (const storage of ["sessionStorage", "localStorage"]) write(storage, "subject", target.value);
  explain();
};
$("download").onclick = download;
$("setup").onsubmit = setUp;
$("position").onkeydown = (event) => {
  if (event.key === "Enter" && !event.shiftKey) setUp(event);
};

await update();
