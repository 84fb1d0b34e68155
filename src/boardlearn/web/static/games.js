// This tab's game and its earlier ones, kept in the browser after every change.
//
// A game is its `start`, its `turns`, the `roll` that is to be played, the `steps` made of the move in hand,
// and the person's `side`. A turn has its `roll`, `move` and `colour`, whom it is `by`, and that player's `notes`.
// A side may have several turns running, and a roll may be a turn by itself, whose move is empty.

const MOST_EARLIER = 20;
const EMPTY = { start: "", turns: [], roll: null, steps: [] };

export function read(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`boardlearn ${key}`));
  } catch {
    return null; // the browser forbids storage
  }
}

export function write(storage, key, value) {
  try {
    window[storage].setItem(`boardlearn ${key}`, JSON.stringify(value));
  } catch {
    // Storage is forbidden or full. The game still goes on in this page.
  }
}

export const written = ({ roll, move }) => (roll ? `${roll}:${move}` : move);

/** The same for a person. A roll of OpenSpiel's is named by a number, and has a text as well. */
export const shown = ({ roll, rollText, move }) => written({ roll: roll && (rollText ?? roll), move });

const isBegun = (game) => Boolean(game.start || game.turns.some((turn) => turn.move));

export class Games {
  constructor(name) {
    this.name = name;
    const closed = read("localStorage", name); // the last game of any tab, in case that one has been closed
    const fresh = { now: { ...EMPTY, side: 0 }, earlier: closed ? [closed] : [] };
    Object.assign(this, read("sessionStorage", name) ?? fresh);
  }

  change(changes) {
    this.now = { ...this.now, ...changes };
    write("sessionStorage", this.name, { now: this.now, earlier: this.earlier });
    if (this.now.turns.some((turn) => turn.move)) write("localStorage", this.name, this.now);
  }

  play(turn) {
    const { roll, rollText } = this.now;
    this.change({ turns: [...this.now.turns, { ...turn, roll, rollText }], roll: null, steps: [] });
  }

  /** Keeps what the server has rolled: the `rolls` that are turns by themselves, and the one to be played. */
  rolled({ rolls, roll, rollText }) {
    this.change({ turns: [...this.now.turns, ...rolls.map((turn) => ({ ...turn, move: "" }))], roll, rollText });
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

  begin(changes) {
    if (isBegun(this.now)) this.earlier = [...this.earlier, this.now].slice(-MOST_EARLIER);
    this.change({ ...EMPTY, ...changes });
  }

  /** The game in hand goes to the far end of the earlier ones, so that going on back comes round to it. */
  goBack() {
    const game = this.earlier.pop();
    if (isBegun(this.now)) this.earlier.unshift(this.now);
    this.change(game);
  }

  /** The game as the server takes it: as it stands, or as it stood before the turn with this number. */
  question(number) {
    const { start, turns, roll, steps, side } = this.now;
    const moment = number === undefined ? { roll, actions: steps.flat() } : { roll: turns[number].roll };
    return { start, side, moves: turns.slice(0, number).map(written), ...moment };
  }

  /** All who have moved for each colour. */
  movers() {
    const of = (colour) => this.now.turns.filter((turn) => turn.move && turn.colour === colour).map((turn) => turn.by);
    return [0, 1].map((colour) => [...new Set(of(colour))]);
  }
}
