"""English checkers, also called draughts."""

from boardlearn_envs.core.game import Game
from boardlearn_envs.games.checkers import hops, notation, rules
from boardlearn_envs.kernels.hops import Hops
from boardlearn_envs.kernels.rules import FORCED, State

# Black's side is at the bottom, so square 1 is at the bottom right.
GRID = [
    [notation.bit_of(32 - 4 * row - column // 2, 0) if (row + column) % 2 else None for column in range(8)]
    for row in range(8)
]


def ending(state: State, sides: tuple[str, str]) -> tuple[str, int]:
    own, _, _, colour = state
    if checkers.moves_in(state):  # a variant has ended by a rule of its own
        return "", 0
    return f"{sides[colour]} has no {'legal move' if own else 'pieces left'}.", 0


def refusal(state: State, source: int | None, target: int | None, made: int) -> str:
    must_jump = made or checkers.statuses([state])[0] == FORCED
    if source is not None and target is not None:
        if (state[0] | state[1]) >> target & 1:
            return "That square is taken."
        if not (must_jump and target - source in rules.STEPS):
            return f"That piece cannot {'jump' if must_jump else 'go'} there."
    if must_jump:
        return "Keep jumping with the same piece." if made else "You must jump."
    return "That piece cannot move."


checkers: Game = Game(
    name="checkers",
    start=notation.read_fen(notation.START),
    legal_moves=rules.legal_moves,
    play=rules.play,
    status=rules.status,
    ending=ending,
    refusal=refusal,
    most_moves=rules.MOST_MOVES,
    actions=hops.ACTIONS,
    hops=Hops(hops.action, hops.partway),
    grid=GRID,
    labels=[[None if bit is None else notation.square_of(bit, 0) for bit in row] for row in GRID],
    turns=True,
    sides=("Black", "White"),
    symbols=("bB", "wW"),
    kinds=("man", "king"),
    irreversible=rules.irreversible,
    repetitions=3,
    reversible_plies=80,
    count_moves=rules.count_moves,
    opening_plies=4,
    write_move=notation.write_move,
    move_order=notation.move_order,
    read_move=notation.read_move,
    write_state=notation.write_fen,
    read_state=notation.read_fen,
)
