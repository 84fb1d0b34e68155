// The page. Whatever the person does changes the game at once, and `update` then brings the screen after it.

import { Board, pause } from "./board.js";
import { guardClicks } from "./clicks.js";
import { Figure, element } from "./figure.js";
import { Games, lot } from "./games.js";
import { Refusal, ask } from "./link.js";
import { addVerdict, chips, opinionOf, remark, solverAtWork } from "./panel.js";
import { own, shared } from "./storage.js";
import * as words from "./words.js";

const ROLL_MS = 700; // for which the player's dice lie on the board before it moves
const READING_MS = 2500; // for which a message stays, once the player's reply has made it out of date

const $ = (id) => document.getElementById(id);
let view = null; // of the game as it stands, or null while the server has yet to give it
const setup = await ask("setup", null, onTrouble), tab = lot(), games = new Games(setup);
const onMiss = () => say("Let go of the piece on a marked place.");
const board = new Board($("board"), setup, { onRoute, onRefusal, onMiss, onChoice });
const clicks = guardClicks(board);
let updates = 0, explanations = 0, messages = 0; // an answer to any but the latest question is dropped

function onTrouble(text) {
  $("trouble").textContent = text;
  if (text && !view) $("status").textContent = "Waiting for the board…";
}

function say(text) {
  messages++;
  $("error").textContent = text;
  if (!text) return;
  $("error").animate({ opacity: [0.3, 1] }, 250); // so that the same words are seen to come again
  $("error").scrollIntoView({ block: "nearest" });
}

/** The server's answer to a question. Null if it is no longer wanted, or if the question is refused. */
async function about(path, question, isWanted, onRefused = say) {
  try {
    return await ask(path, { ...question, strength: $("strength").value, server: setup.server, tab }, onTrouble, isWanted);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return (await onRefused(error.message)) ?? null;
  }
}

/** The view of the game. If the rules refuse it, that of as much as they allow, with their `fault`. */
function viewOfGame(isWanted) {
  return about("position", games.question(), isWanted, async (fault) => {
    const remains = await about("remains", games.question(), isWanted);
    return remains && { ...remains, fault };
  });
}

/** Shows the game as it now stands, and has the player reply. The last `shifts` are acted out. */
async function update(shifts = 0) {
  const ticket = ++updates, isWanted = () => ticket === updates;
  view = null;
  board.lock();
  drawControls();
  explain();
  const shown = await viewOfGame(isWanted);
  if (!shown) return;
  view = shown;
  if (!view.fault) games.rolled(view);
  board.show(view, games.now.side, games.now.steps.length > 0);
  drawControls();
  explain();
  const slid = shifts && !view.fault && board.slide(view.last.slice(-shifts));
  if (!isPlayersTurn()) return clicks.shown();
  const [reply] = await Promise.all([about("move", games.question(), isWanted), slid, view.roll && pause(ROLL_MS)]);
  if (!isWanted()) return;
  if (!reply) return ($("status").textContent = `${setup.player} cannot move`);
  games.play({ ...reply, colour: view.turn, identity: setup.identity });
  await update(Infinity);
  const message = messages;
  setTimeout(() => message === messages && words.WAITS.includes($("error").textContent) && say(""), READING_MS);
}

/** Follows a change that the person has made. That answers any message. */
function changed(shifts) {
  say("");
  update(shifts);
}

const isPlayersTurn = () => !view.fault && !view.over && view.turn !== games.now.side;

function play(move, shifts) {
  clicks.moved();
  games.play({ move, colour: games.now.side, by: setup.human });
  board.rest();
  changed(shifts);
}

function onRoute({ actions, moves }, isDragged) {
  const shifts = isDragged ? 0 : actions.length;
  if (moves.length > 1) return offer(moves);
  if (moves.length) return play(moves[0], shifts);
  games.change({ steps: [...games.now.steps, actions] });
  board.rest();
  changed(shifts);
}

function onChoice() {
  say("");
  drawButtons(view?.buttons ?? []);
}

/** Asks which of several moves a click meant. */
function offer(moves) {
  say("");
  drawButtons(moves);
  $("other-moves").prepend(element("span", "", "Which move?"));
  $("other-moves").querySelector("button").focus();
}

function drawButtons(moves) {
  const button = (move) => Object.assign(element("button", "", move), { onclick: () => play(move, 1) });
  $("other-moves").replaceChildren(...moves.map(button));
}

async function onRefusal(source, target) {
  const obstacle = words.obstacle(view, source, games.now, setup);
  say(obstacle);
  if (obstacle) return;
  const ticket = messages;
  const answer = await about("refusal", { ...games.question(), refused: [source, target] }, () => ticket === messages);
  if (answer) say(answer.rule);
}

function drawControls() {
  const { turns, side } = games.now;
  drawButtons(view?.buttons ?? []);
  $("board").ariaBusy = !view;
  $("side").value = side;
  $("piece").innerHTML = setup.pieces[side];
  $("yours").textContent = words.yours(side, setup);
  $("forward").hidden = !games.nextPasted;
  $("undo").disabled = !(view?.fault || games.canTakeBack);
  $("earlier").hidden = !games.hasEarlier;
  $("notice").textContent = words.changeOfPlayer(games.now, setup);
  $("played").replaceChildren(...chips(turns.map(words.shown), turns.map((turn) => turn.colour)));
  if (!view) return;
  $("status").textContent = words.status(view, games.now);
  $("detail").textContent = words.detail(view, games, setup);
  $("diagram").textContent = view.diagram;
  $("own-text").hidden = !view.diagram;
  $("text").textContent = view.text;
}

async function explain() {
  const ticket = ++explanations, isWanted = () => ticket === explanations, panel = $("explanation");
  const subject = document.querySelector("#subject :checked").value, isPlayed = subject === "last";
  const fill = (...parts) => {
    panel.replaceChildren(...parts);
    panel.ariaBusy = false;
  };
  board.clear();
  if (view?.over && !view.fault) return fill(element("p", "verdict", `${words.status(view, games.now)}. ${view.reason}`));
  if (subject === "none" || view?.fault) return fill();
  panel.ariaBusy = true;
  if (!view || isPlayersTurn()) return; // `update` will come back here

  const { start, turns, side, steps } = games.now, { flipped } = view;
  const number = turns.findLastIndex((turn) => turn.move && turn.colour !== side && turn.by !== setup.human), turn = turns[number];
  if (isPlayed && (!turn || turn.isPasted)) {
    fill(remark("It has not moved yet."));
    const verdict = (start || turns.length) && (await about("verdict", games.question(), isWanted, () => null));
    return verdict && addVerdict(panel, verdict, false);
  }
  if (!isPlayed && steps.length) return fill(remark("Finish your move, or take its steps back, to see the hints."));
  const question = games.question(isPlayed ? number : undefined), other = isPlayed && words.otherPlayer(turn, setup);
  if (other) {
    fill(remark(`That move was made by ${other}, which this server does not have.`));
  } else if (!setup.explains) {
    fill(remark(`${setup.player} has no Ṽ to explain.`));
  } else {
    const opinion = await about("explanation", { ...question, notes: isPlayed ? turn.notes : null }, isWanted);
    if (!opinion) return isWanted() && fill();
    const figure = isPlayed ? new Figure(setup.boxes).show(opinion.board, flipped) : board.figure;
    fill(solverAtWork(), ...opinionOf(opinion, figure, { isPlayed, flipped }));
  }
  const verdict = await about("verdict", question, isWanted, () => ({ moves: {} }));
  if (verdict) addVerdict(panel, verdict, isPlayed);
}

async function download() {
  const file = games.pastedFile ?? (await about("record", { ...games.question(), movers: games.movers() }));
  if (!file) return;
  const link = Object.assign(element("a", ""), { download: setup.file, href: URL.createObjectURL(new Blob([file.text])) });
  link.click();
  URL.revokeObjectURL(link.href);
}

/** A new server reloads the page, so the box's text is kept, and whether Set up waits for its answer. */
function keepBox(isSent = false) {
  own.write("box", { text: $("position").value, isSent });
}

async function setUp(event) {
  event?.preventDefault();
  const start = $("position").value.trim();
  say(start ? "" : "Paste a position into the box first.");
  if (!start) return;
  keepBox(true);
  const found = await about("pasted", { start }, () => $("position").value.trim() === start, (fault) => {
    keepBox();
    say(fault);
  });
  if (!found) return;
  $("position").value = "";
  keepBox();
  games.paste(found, start);
  changed();
}

/** A handler that changes the game. */
const changing = (change) => () => {
  change();
  changed();
};

/** Another server may have taken the port while this tab was out of sight, and its values would differ. */
async function checkServer() {
  const answer = document.hidden ? null : await fetch("setup").then((response) => response.json(), () => null);
  if (answer && answer.server !== setup.server) location.reload();
}

document.title = `boardlearn: ${setup.game}`;
$("title").textContent = setup.title;
$("advice").textContent = setup.advice;
$("side").append(...setup.sides.map((name, colour) => new Option(name, colour)));
$("strength").append(...setup.strengths.map(([value, name]) => new Option(name, value)));
$("strength-field").hidden = !setup.strengths.length;

// A reload keeps the choices, though the server may now have another player.
const strength = own.read(`strength of ${setup.title}`), box = own.read("box");
$("strength").value = setup.strengths.some(([value]) => value === strength) ? strength : setup.strength;
$("position").value = box?.text ?? "";
for (const choice of document.querySelectorAll("#subject input")) {
  choice.checked = choice.value === (own.read("subject") ?? shared.read("subject") ?? "last");
}

addEventListener("focus", checkServer);
addEventListener("visibilitychange", checkServer);
addEventListener("storage", () => {
  games.keep();
  $("earlier").hidden = !games.hasEarlier;
});
$("error").onclick = () => say("");
$("side").onchange = changing(() => games.beginAs(Number($("side").value)));
$("undo").onclick = changing(() => (view?.fault ? games.cut(view.allowed) : games.takeBack()));
$("forward").onclick = changing(() => games.goForward());
$("new").onclick = changing(() => games.begin({}));
$("earlier").onclick = changing(() => games.goBack());
$("strength").onchange = () => {
  own.write(`strength of ${setup.title}`, $("strength").value);
  explain();
};
$("subject").onchange = ({ target }) => {
  for (const store of [own, shared]) store.write("subject", target.value);
  explain();
};
$("download").onclick = download;
$("setup").onsubmit = setUp;
$("position").oninput = () => keepBox();
$("position").onkeydown = (event) => {
  if (event.key === "Enter" && !event.shiftKey) setUp(event);
};

await update();
if (box?.isSent) await setUp();
