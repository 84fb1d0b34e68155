"""Backgammon: money play with gammons and backgammons, and no doubling cube."""

from boardlearn_envs.board.look import Observation
from boardlearn_envs.core.game import Game
from boardlearn_envs.core.parts import Dice
from boardlearn_envs.games.backgammon import actions, board, look, plays, positions, rules, spelling
from boardlearn_envs.kernels.hops import Hops
from boardlearn_envs.kernels.rules import LOST, State


def ending(state: State, sides: tuple[str, str]) -> tuple[str, int]:
    loser, winner = sides[state[3]], sides[1 - state[3]]
    all_off = f"{winner} has borne off every checker."
    none_off = f"{all_off} {loser} has borne off none"
    by_points = {
        LOST: all_off,
        -rules.GAMMON: f"{none_off}: a gammon.",
        -rules.BACKGAMMON: f"{none_off}, and has a checker on the bar or in {winner}'s home: a backgammon.",
    }
    return by_points.get(rules.status(state), ""), 0


backgammon = Game(
    name="backgammon",
    start=positions.START,
    legal_moves=rules.legal_moves,
    play=rules.play,
    status=rules.status,
    ending=ending,
    refusal=plays.refusal,
    most_moves=rules.MOST_MOVES,
    most_points=rules.BACKGAMMON,
    dice=Dice(
        [f"{dice:o}" for dice in rules.ROLLS],
        rules.chances,
        rules.roll,
        positions.roll_name,
        positions.before_roll,
    ),
    actions=actions.ACTIONS,
    hops=Hops(actions.action, actions.partway, actions.orders),
    observation=Observation((actions.OBSERVED,), actions.observe, board.CHECKERS),
    possible=rules.possible,
    pieces=board.pieces,
    diagram=look.diagram,
    draw=look.draw,
    own_board=look.BackgammonBoard,
    sides=positions.SIDES,
    opening_plies=0,  # the dice vary the games
    write_move=spelling.write_play,
    move_order=spelling.spelled,
    read_move=plays.read_play,
    write_state=positions.write_position,
    read_state=positions.read_position,
    left_out=positions.left_out,
)
