// This tab's game, and the list of games in which a person has moved, which all tabs share.
//
// A game is its `start`, its `turns`, the `roll` that is to be played, the `steps` made of the move in hand,
// the person's `side`, and the `seed` of its dice. A turn has its `roll`, `move` and `colour`, whom it is `by`,
// and that player's `identity` and `notes`. A side may have several turns running, and a roll may be a turn by
// itself, whose move is empty. A roll comes with its `rollText`, and with what is `unplayable` of it.
// A game that was pasted keeps its `record`: all its `turns`, each of which `isPasted`, its last `roll`, its
// `players`, its `winner`, and its `text` if that was a file.
//
// The list is in the order in which a person last `moved`. Each change makes a new `version`, which replaces only
// the one that it came from. So two tabs that go on from one game make two games, and neither overwrites the other.

import { own, shared } from "./storage.js";

const MOST_KEPT = 50;

export const lot = () => crypto.getRandomValues(new Uint32Array(2)).join("");
export const written = ({ roll, move }) => (roll ? `${roll}:${move}` : move);
const fresh = () => ({ start: "", turns: [], roll: null, steps: [], record: null, side: 0, seed: lot(), moved: 0, version: lot() });

export class Games {
  constructor({ game, human }) {
    Object.assign(this, { name: game, human, prefix: `games of ${JSON.stringify(game)} ` });
    this.#hold({ ...fresh(), ...own.read(game)?.now });
    this.keep();
  }

  #hold(now) {
    this.now = now;
    own.write(this.name, { now });
  }

  get #key() {
    return `${this.prefix}${this.now.moved} ${this.now.version}`;
  }

  /** The list's keys, the newest first. */
  get #listed() {
    return shared.keys(this.prefix).sort().reverse();
  }

  get #others() {
    return this.#listed.filter((key) => key !== this.#key);
  }

  /** Lists the game, again if another tab has gone on from it. False if there is no room. */
  keep() {
    return !this.now.turns.some((turn) => turn.by === this.human && !turn.isPasted) || shared.write(this.#key, this.now);
  }

  change(changes) {
    const changed = { ...this.now, ...changes };
    if (JSON.stringify(changed) === JSON.stringify(this.now)) return;
    shared.remove(this.#key);
    this.#hold({ ...changed, version: lot() });
    while (!this.keep() && this.hasEarlier) shared.remove(this.#others.at(-1));
    for (const key of this.#listed.slice(MOST_KEPT)) shared.remove(key);
  }

  play(turn) {
    const { turns, roll, rollText, unplayable } = this.now, moved = turn.by === this.human ? Date.now() : this.now.moved;
    this.change({ turns: [...turns, { ...turn, roll, rollText, unplayable }], roll: null, steps: [], moved });
  }

  /** Keeps what the server has rolled: the `rolls` that are turns by themselves, and the one to be played. */
  rolled({ rolls, roll, rollText, unplayable }) {
    this.change({ turns: [...this.now.turns, ...rolls.map((turn) => ({ ...turn, move: "" }))], roll, rollText, unplayable });
  }

  /** The number of turns before the person's last move, or −1. */
  get #ownLast() {
    return this.now.turns.findLastIndex((turn) => turn.move && turn.colour === this.now.side);
  }

  get canTakeBack() {
    return this.now.steps.length > 0 || this.#ownLast >= 0 || this.#pastedCount > 0;
  }

  /** One step of the move in hand, or else the person's last move, which keeps its dice, or else one pasted turn. */
  takeBack() {
    const { turns, steps } = this.now, at = this.#ownLast, pasted = this.#pastedCount;
    if (steps.length) this.change({ steps: steps.slice(0, -1) });
    else if (at >= pasted) this.change({ turns: turns.slice(0, at), roll: turns[at].roll });
    else this.change(this.#pastedUpTo(Math.max(turns.findLastIndex((turn) => turn.isPasted && turn.move), 0)));
  }

  get #pastedCount() {
    return this.now.turns.filter((turn) => turn.isPasted).length;
  }

  /** The pasted game after so many of its turns. The person takes the side to move, so that the player waits. */
  #pastedUpTo(count, record = this.now.record) {
    while (record.turns[count]?.move === "") count++; // a roll by itself leaves nothing to choose
    const { roll, colour } = record.turns[count] ?? { roll: record.roll, colour: record.side };
    return { turns: record.turns.slice(0, count), roll, side: colour, steps: [] };
  }

  /** Begins the game that the server has `found` in a text. A problem opens before its solution. */
  paste({ start, turns, roll, turn, over, players, winner, isProblem }, text) {
    const side = over && players?.includes(this.human) && players[turn] !== this.human ? 1 - turn : turn;
    const record = { turns: turns.map((one) => ({ ...one, isPasted: true })), roll, side, players, winner, text: players && text };
    this.begin({ start, record, ...this.#pastedUpTo(isProblem ? 0 : turns.length, record) });
  }

  /** Whether nothing has been played but turns of a pasted game. */
  get #isAsPasted() {
    return Boolean(this.now.record) && this.now.turns.every((turn) => turn.isPasted);
  }

  get nextPasted() {
    return this.#isAsPasted ? this.now.record.turns[this.now.turns.length] : undefined;
  }

  goForward() {
    this.change(this.#pastedUpTo(this.now.turns.length + 1));
  }

  get isAtEndOfRecord() {
    return this.#isAsPasted && !this.nextPasted;
  }

  /** The file that was pasted, while the game is just what it records. */
  get pastedFile() {
    return this.isAtEndOfRecord && this.now.record.text ? { text: `${this.now.record.text}\n` } : null;
  }

  /** A new game with the other side, from where this one was set up. This one stays as it is. */
  beginAs(side) {
    const { start, turns, roll, record } = this.now, count = this.#pastedCount;
    this.begin({ start, record, side, turns: turns.slice(0, count), roll: count < turns.length ? turns[count].roll : roll });
  }

  /** Keeps only so many turns. With −1, it keeps not even the start. */
  cut(count) {
    const { start, turns, record } = this.now, kept = turns.slice(0, Math.max(count, 0));
    const left = record && { ...record, turns: kept.filter((turn) => turn.isPasted), roll: null, winner: "", text: null };
    this.change({ start: count < 0 ? "" : start, turns: kept, roll: null, steps: [], record: left });
  }

  begin(changes) {
    this.keep();
    this.#hold({ ...fresh(), side: this.now.side, ...changes });
  }

  get hasEarlier() {
    return this.#others.length > 0;
  }

  /** To the next older game. The newest follows the oldest, and any game that is not in the list. */
  goBack() {
    this.keep();
    const others = this.#others, isListed = shared.read(this.#key) !== null;
    this.#hold(shared.read(others.find((key) => !isListed || key < this.#key) ?? others[0]) ?? this.now);
  }

  /** The game as the server takes it: as it stands, or as it stood before the turn with this number. */
  question(number) {
    const { start, turns, roll, steps, side, seed } = this.now;
    const moment = number === undefined ? { roll, actions: steps.flat() } : { roll: turns[number].roll };
    return { start, side, seed, moves: turns.slice(0, number).map(written), ...moment };
  }

  /** All who have moved for each colour. A pasted game's player counts, even with no move. */
  movers() {
    const { turns, record } = this.now;
    const of = (colour) => turns.filter((turn) => turn.move && turn.colour === colour).map((turn) => turn.by || "?");
    const seated = (colour) => (this.#pastedCount ? [record.players?.[colour] || "?"] : []);
    return [0, 1].map((colour) => [...new Set(of(colour).length ? of(colour) : seated(colour))]);
  }
}
