"""Trial games: random games of a class, which find its errors and show what its attributes can hold."""

import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from boardlearn_envs.core.text import as_word
from boardlearn_envs.kernels.randomness import drawn
from boardlearn_envs.kernels.rules import MAX_PLIES, PLAYING
from boardlearn_envs.objects.contents import Contents, differences, digest_of
from boardlearn_envs.objects.encodings import Node, Referee
from boardlearn_envs.objects.moves import texts_of
from boardlearn_envs.objects.referee import ClassReferee, MethodError

BOARDS, GAMES = 2000, 200
FIRST_CHECKED = 300  # Each method is called twice on this many boards, and after them on every eighth.
FAMILIES, CHILDREN, MOST_WEIGHT = 40, 8, 128
_RANDOM = "gave two answers for one board. It must not be random: chance belongs in chances() and roll()"


class Sample(NamedTuple):
    """A board of a trial game."""

    item: Any
    status: int
    moves: Sequence[int]
    """The codes of the legal moves, sorted."""
    chances: Sequence[float]
    step: int
    """The code of the move that came next, or the roll's number. −1 on a game's last board."""
    plies: tuple[str, ...]
    """The moves and rolls that led here, as text."""


def trial_games(referee: ClassReferee) -> list[Sample]:
    rng, samples, untouched = random.Random(0), list[Sample](), referee.new()
    again = referee.new()
    start = digest_of(untouched)
    if digest_of(again) != start:
        paths = list(differences(untouched, again))
        where = f", which differ in {referee.prefix}{paths[0]}" if paths else ""
        cure = "It must not be random: give one object as the start, or move chance to chances() and roll()"
        raise referee.user_error("__init__", f"gave two starts{where}. {cure}")
    for _ in range(GAMES):
        samples += _game(referee, rng, len(samples))
        if samples[0].step < 0:
            cause = "says that the game is over at its start"
            hint = "" if referee.library else ". It must return None while play goes on"
            raise referee.user_error(referee.ends, cause + hint)
        if digest_of(untouched) != start:
            cause = (
                "changes an object that the module or the class holds, so every board would share the change"
            )
            raise referee.user_error(referee.plays, f"{cause}. Make that object in __init__")
        if len(samples) >= BOARDS:
            break
    return samples


def _game(referee: ClassReferee, rng: random.Random, earlier: int) -> Iterator[Sample]:
    item, plies = referee.new(), tuple[str, ...]()
    shown, shown_plies = item, plies
    try:
        while True:
            node = Node(referee, item)
            shown, shown_plies, status = item, plies, referee.tail(item, 0)[1]
            if hasattr(item, "observe"):
                referee.observe(item)
            if status < PLAYING or len(plies) == MAX_PLIES:
                yield Sample(item, status, (), (), -1, plies)
                return
            chances = [chance for _, chance in node.chances]
            step = drawn(chances, rng) if chances else node.codes[int(rng.random() * len(node.codes))]
            yield Sample(item, status, node.codes, chances, step, plies)
            text = node.texts()[step] if chances else texts_of({step: node.moves[step]})[step]
            is_checked = earlier + len(plies) < FIRST_CHECKED or len(plies) % 8 == 0
            if is_checked:
                _check_the_listing(referee, node)
            plies = (*plies, as_word(text))
            item = node.child(step)
            if is_checked and digest_of(item) != digest_of(node.child(step)):
                raise referee.user_error(list(referee.dice_methods)[1] if chances else referee.plays, _RANDOM)
    except MethodError as error:
        and_then = f", while playing {plies[-1]}" if plies != shown_plies else ""
        raise error.after(shown_plies, referee.diagram(shown), and_then) from error.__cause__


def _check_the_listing(referee: ClassReferee, node: Node) -> None:
    again = Node(referee, referee.copy(node.item))
    if faulty := [name for name in (str(one) for one, _ in node.chances) if ":" in name or not name.strip()]:
        raise referee.user_error("chances", f"gave {faulty[0]!r:.40}, whose name is blank or has a colon")
    if referee.tail(again.item, 0) != referee.tail(node.item, 0) or not (again.chances or again.codes):
        raise referee.user_error(referee.ends, _RANDOM)
    if Contents().of(again.chances) != Contents().of(node.chances):
        raise referee.user_error("chances", _RANDOM)
    if again.codes != node.codes:
        raise referee.user_error(referee.lists, _RANDOM)
    referee.shuffles |= list(again.moves) != list(node.moves)


def families_of(referee: Referee, items: Sequence[Any], choices: Sequence[int]) -> list[list[Any]]:
    """Draws some of these objects, and gives a few of the objects that can follow each.

    An object with more `choices` is likelier to be drawn.
    """
    rng, families, weights = random.Random(0), [], [min(count, MOST_WEIGHT) for count in choices]
    for node in (Node(referee, item) for item in rng.choices(items, weights, k=FAMILIES)):
        steps = [number for number, (_, chance) in enumerate(node.chances) if chance] or node.codes
        families.append([node.child(step) for step in rng.sample(steps, min(len(steps), CHILDREN))])
    return families
