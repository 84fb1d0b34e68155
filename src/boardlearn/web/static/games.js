// This tab's game, and the list of games in which a person has moved, which all tabs share.
//
// A game is its `start`, its `turns`, the `roll` that is to be played, the `steps` made of the move in hand,
// the person's `side`, and the `seed` of its dice. A turn has its `roll`, `move` and `colour`, whom it is `by`,
// and that player's `identity` and `notes`. A side may have several turns running, and a roll may be a turn by
// itself, whose move is empty. A roll comes with its `rollText`, and with what is `unplayable` of it.
//
// The list is in the order in which a person last `moved`. Each change makes a new `version`, which replaces only
// the one that it came from. So two tabs that go on from one game make two games, and neither overwrites the other.

import { own, shared } from "./storage.js";

const MOST_KEPT = 50;

export const lot = () => crypto.getRandomValues(new Uint32Array(2)).join("");
export const written = ({ roll, move }) => (roll ? `${roll}:${move}` : move);
const fresh = () => ({ start: "", turns: [], roll: null, steps: [], side: 0, seed: lot(), moved: 0, version: lot() });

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
    return !this.now.turns.some((turn) => turn.by === this.human) || shared.write(this.#key, this.now);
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
    return this.now.steps.length > 0 || this.#ownLast >= 0;
  }

  /** One step of the move in hand, or else the person's last move, which keeps its dice. */
  takeBack() {
    const { turns, steps } = this.now, at = this.#ownLast;
    this.change(steps.length ? { steps: steps.slice(0, -1) } : { turns: turns.slice(0, at), roll: turns[at].roll });
  }

  /** Keeps only so many turns. With −1, it keeps not even the start. */
  cut(count) {
    const { start, turns } = this.now;
    this.change({ start: count < 0 ? "" : start, turns: turns.slice(0, Math.max(count, 0)), roll: null, steps: [] });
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

  /** All who have moved for each colour. */
  movers() {
    const of = (colour) => this.now.turns.filter((turn) => turn.move && turn.colour === colour).map((turn) => turn.by);
    return [0, 1].map((colour) => [...new Set(of(colour))]);
  }
}
