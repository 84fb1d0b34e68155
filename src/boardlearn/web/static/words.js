// What the page says of a game.

import { written } from "./games.js";

/** A turn for a person. A roll of OpenSpiel's is named by a number, and has a text as well. */
export const shown = ({ roll, rollText, move }) => written({ roll: roll && (rollText ?? roll), move });

/** The words after "rolled". OpenSpiel's own text may begin with "Roll". */
const dice = ({ roll, rollText, unplayable }) => `${(rollText ?? roll).replace(/^roll /i, "")}${unplayable ? `, ${unplayable}` : ""}`;

/** Messages that are out of date once the player has replied. */
export const WAITS = ["Wait a moment for the board.", "Wait for its move."];

export function status(view, game) {
  if (view.fault) return "This game cannot go on.";
  if (view.over) return result(view, game);
  if (view.turn !== game.side) return view.roll ? `It rolls ${dice(view)}…` : "Thinking…";
  return view.roll ? `Your move: you rolled ${dice(view)}` : "Your move";
}

/** A game that was pasted whole was not played here, so its sides keep their names. */
function result({ summary, points, inPoints, turn }, { side, turns }) {
  if (!points || turns.every(({ isPasted }) => isPasted)) return summary;
  const size = Math.abs(points), margin = inPoints || size > 1 ? ` ${size} point${size > 1 ? "s" : ""}` : "";
  return `${points > 0 === (turn === side) ? "You have" : "It has"} won${margin}`;
}

/** Which pieces are the person's. A picture of one follows these words, if there is one. */
export function yours(side, { pieces, faces }) {
  if (pieces[side]) return faces ? "Your pieces, from the bottom:" : "Your pieces:";
  return faces ? "Your side is at the bottom." : "";
}

export function detail(view, games, setup) {
  if (view.fault) return `${view.fault} Take back goes on from the board that is shown. New game leaves this one as it is.`;
  return [view.remark || news(games.now, setup), view.reason, ofRecord(view, games)].filter(Boolean).join(" ");
}

function ofRecord({ over }, games) {
  if (games.nextPasted) return "The pasted game goes on: Next move shows how.";
  const winner = !over && games.isAtEndOfRecord && games.now.record.winner;
  return winner ? `The pasted game's result is ${winner === "a draw" ? winner : `a win for ${winner}`}.` : "";
}

/** What has happened since the person's last move. */
function news({ turns, side }, { human }) {
  const runs = [];
  for (const turn of turns.slice(turns.findLastIndex(({ by, isPasted }) => by === human || isPasted) + 1)) {
    const { roll, unplayable, move, colour } = turn, who = colour === side && !move ? "You" : "It";
    const deeds = [roll && `rolled ${dice(turn)}`, move && (move === "pass" ? "passed" : `played ${move}`)];
    if (who !== runs.at(-1)?.who) runs.push({ who, deeds: [] });
    runs.at(-1).deeds.push(deeds.filter(Boolean).join(unplayable ? ", and " : " and "));
  }
  return runs.map(({ who, deeds }) => `${who} ${deeds.join(", then ")}.`).join(" ");
}

/** Who made a turn, if it was a player other than this server's. */
export function otherPlayer({ move, by, identity, isPasted }, setup) {
  if (!move || isPasted || by === setup.human || identity === setup.identity) return "";
  return by.startsWith(`${setup.player}@`) ? `${by} with another Ṽ` : by;
}

export function changeOfPlayer({ turns }, setup) {
  const other = turns.map((turn) => otherPlayer(turn, setup)).findLast(Boolean);
  return other ? `The player has changed during this game. Earlier moves were made by ${other}.` : "";
}

/** Why no click can make a move now, if the page can tell without the rules. */
export function obstacle(view, source, { side }, { sides }) {
  if (!view) return WAITS[0];
  if (view.fault || view.over) return `The game ${view.over ? "is over" : "cannot go on"}. Take a move back, or begin a new game.`;
  if (view.turn !== side) return WAITS[1];
  if (!view.routes.length) return "No move can be made on the board. Use a button.";
  const needsSource = view.routes.every((route) => route.source !== null);
  return source === null && needsSource ? `First choose one of the marked pieces. You play ${sides[side]}.` : "";
}
