"""A tournament's entrants, each under a name of its own. A fault in one entrant's files harms no other."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from boardlearn.arena import roster
from boardlearn.arena.students import Student, player_in, weights_in
from boardlearn.play.players import cause_of, name_of, search_named
from boardlearn.play.workers import Threads
from boardlearn.search.minimax import Greedy
from boardlearn.storage.weights import WEIGHTS_FILE, AmbiguousFeaturesError, about_weights, nearness
from boardlearn.user_code import file_in, game_for, load_object, names_code
from boardlearn.value.catalogue import Offered, as_list, features_for
from boardlearn.value.features import Features
from boardlearn_envs import Game, GameLike, Move, Position
from boardlearn_envs.core.naming import is_known_by_name
from boardlearn_envs.core.player import Player

Entries = Iterable[roster.Who] | Mapping[str, roster.Who]
"""Players, or players by the names under which they enter."""
Loader = Callable[[roster.Who], Player]

MAX_ENTRANTS, MOST_MOVE_SECONDS = 200, 3600


@dataclass
class _Absent:
    """Stands in for a player that could not be loaded, and forfeits its games."""

    name: str
    fault: str

    def choose(self, position: Position) -> Move:
        raise ValueError(self.fault)


@contextmanager
def enter(
    entries: Entries,
    game: GameLike | None,
    features: Offered,
    search: str | int | None,
    seed: int,
    each: str | None,
    move_time: float | None,
) -> Iterator[tuple[Game, list[Player]]]:
    """Loads a tournament's game and players. A name that stands for no player and no file is refused.

    With a `move_time`, each folder that holds `each`, and each `file.py:name`, has a process of its own.
    """
    as_given = each and not isinstance(entries, Mapping)  # a student's folder stands for one player
    listed = [(None, who) for who in _as_list(entries)] if as_given else list(_listed(entries))
    if not 2 <= len(listed) <= MAX_ENTRANTS:
        raise ValueError(f"A tournament takes from 2 to {MAX_ENTRANTS} players, not {len(listed):,}.")
    everyone, given_game = [who for _, who in listed], None if game is None else game_for(game)
    if move_time is None:
        played, load = _loader_in_this_process(everyone, given_game, as_list(features), search, seed)
    else:
        played, load = _loader_of_students(everyone, given_game, each, search, seed, move_time)
    players = dict[str, Player]()
    for given, who in listed:
        player = load(who)
        name = _unique(given or name_of(player), players)
        if isinstance(player, Student | _Absent):
            player.name, players[name] = name, player
        else:
            players[name] = roster.renamed(player, name)
    students = [player for player in players.values() if isinstance(player, Student)]
    if move_time is not None and not students:
        raise ValueError(
            "No entrant is a student's folder or file.py:name, so the time limit would apply to none."
        )
    with ExitStack() as stack:
        for student in students:
            stack.callback(student.close)
        list(Threads().map(lambda _, student: student.start(), None, students))
        _report_absent(list(players.values()))
        yield played, list(players.values())


def _loader_in_this_process(
    everyone: Sequence[roster.Who],
    game: Game | None,
    offered: Sequence[Features | str],
    search: str | int | None,
    seed: int,
) -> tuple[Game, Loader]:
    """The game, and a function that loads an entrant in this process.

    An entrant whose files fail to load forfeits. But weights that fit several of the features offered raise
    an error, since that is no fault of the entrant's.
    """
    played = game or _game_of(everyone, offered)
    usable, broken = _split_broken(played, offered)
    faults_by_path = _with_broken_features(everyone, usable, broken)
    search = roster.common_search(everyone, search, played, usable)

    def load(who: roster.Who) -> Player:
        fault = faults_by_path.get(_path_of(who))
        try:
            return roster.player(who, game=played, features=[] if fault else usable, search=search, seed=seed)
        except (Exception, SystemExit) as error:
            if isinstance(error, AmbiguousFeaturesError) or not _path_of(who):
                raise
            if fault and not names_code(str(who)):
                return _Absent(str(who), fault)
            return _Absent(str(who), cause_of(error))

    return played, load


def _loader_of_students(
    everyone: Sequence[roster.Who],
    game: Game | None,
    each: str | None,
    search: str | int | None,
    seed: int,
    move_time: float,
) -> tuple[Game, Loader]:
    """The game, and a function that loads an entrant. No student's code is run in this process."""
    if not 0 < move_time <= MOST_MOVE_SECONDS:
        raise ValueError(
            f"The time for a move must be above 0 and at most {MOST_MOVE_SECONDS:,} s, not {move_time:g}."
        )
    if each is not None and ".py:" not in each:
        raise ValueError(
            f"each must name something in every student's file, as mine.py:features does, not {each!r}."
        )
    played = game or _game_of_weights(everyone)
    if search is not None:
        search_named(search).check(played)
        if each and search_named(search) == Greedy() and any(one.quiet_only for one in _headers(everyone)):
            search = 1

    def load(who: roster.Who) -> Player:
        path, text = _path_of(who), str(who)
        if each and path and path.is_dir():
            its_search = roster.split_name(text)[1] or search
            return Student(text, played, partial(player_in, path, each, played, its_search, seed), move_time)
        make = partial(roster.player, who, game=played, search=search, seed=seed)
        return Student(text, played, make, move_time) if path and names_code(text) else make()

    return played, load


def _headers(players: Sequence[roster.Who]) -> Iterator[Any]:
    """The header of each of the entrants' weights files. Reading it runs none of their code."""
    for path in filter(None, map(_path_of, players)):
        for file in weights_in(path) if path.is_dir() else [path]:
            with suppress(ValueError, OSError):
                yield about_weights(file)


def _game_of_weights(players: Sequence[roster.Who]) -> Game:
    """The game that most of the entrants' weights are for, among games known by name, or else checkers."""
    names = [
        about.game for about in _headers(players) if about.game_is_built_in or is_known_by_name(about.game)
    ]
    return game_for(Counter(names).most_common(1)[0][0] if names else "checkers")


def _report_absent(players: Sequence[Player]) -> None:
    unloaded = (one for one in players if isinstance(one, Student | _Absent) and one.fault)
    absent = [f"{one.name} cannot be loaded: {one.fault}" for one in unloaded]
    if len(players) - len(absent) < 2:
        raise ValueError(f"Fewer than two of the players can play. {absent[0]}")
    for message in absent:
        warnings.warn(f"{message.rstrip('.: ')}. It forfeits its games.", stacklevel=5)


def _as_list(entries: Entries) -> list[Any]:
    return [entries] if isinstance(entries, str | PathLike) else list(entries)


def _listed(entries: Entries) -> Iterator[tuple[str | None, roster.Who]]:
    """(its given name or None, the entrant) for each entrant. A folder of weights files enters them all."""
    if isinstance(entries, Mapping):
        yield from ((str(name), who) for name, who in entries.items())
        return
    for who in _as_list(entries):
        for one in _files_in(who) or [who]:
            yield None, one


def _files_in(who: roster.Who) -> list[roster.Who]:
    """The weights files in a folder such as snapshots/, in order. Empty for a run or any other name."""
    folder = _path_of(who)
    if not folder or (folder / WEIGHTS_FILE).exists():
        return []
    _, search = roster.split_name(str(who))
    files = list(folder.glob("[!.]*.npz"))
    files.sort(key=lambda file: (int(file.stem) if file.stem.isdecimal() else -1, file.name))
    return [fspath(file) if search is None else f"{file}@{search}" for file in files]


def _path_of(who: object) -> Path | None:
    """The file or folder behind a player's name, or the file in `file.py:name`. None if there is none."""
    if not isinstance(who, str | PathLike):
        return None
    name, _ = roster.split_name(fspath(who))
    if not name or name.lower() in roster.NAMES:
        return None
    path = file_in(name) if names_code(name) and not Path(name).exists() else Path(name)
    return path if path.exists() else None


def _game_of(players: Sequence[roster.Who], offered: Sequence[Features | str]) -> Game:
    """The game of the first player that is tied to one, among those that load."""
    by_game: dict[str, list[Features]] = {}  # weights refuse to be offered another game's features
    for one in offered:
        with suppress(Exception, SystemExit):
            features = _fingerprinted(load_object(one, Features) if isinstance(one, str) else one)
            by_game.setdefault(features.game.name, []).append(features)
    choices = [(_loadable(players, features), features) for features in list(by_game.values()) or [[]]]
    try:
        return roster.game_of(*max(choices, key=lambda choice: len(choice[0])))
    except AmbiguousFeaturesError as error:
        return error.game


def _loadable(players: Sequence[roster.Who], features: Sequence[Features]) -> list[roster.Who]:
    """Those of the players that load without an error, given these features."""
    loading = []
    for who in players:
        with suppress(Exception, SystemExit):
            with suppress(AmbiguousFeaturesError):  # such weights still tell their game
                roster.game_of([who], features)
            loading.append(who)
    return loading


def _split_broken(game: Game, offered: Iterable[Features | str]) -> tuple[list[Features], dict[Path, str]]:
    """The features that work, and the fault in each file whose features do not."""
    usable, broken = [], {}
    for features in offered:
        try:
            usable.append(_fingerprinted(features_for(game, features)))
        except (Exception, SystemExit) as error:
            if not (file := _path_of(features)):
                raise
            broken[file] = cause_of(error)
            warnings.warn(f"The features {features} are left out: {broken[file]}", stacklevel=6)
    return usable, broken


def _with_broken_features(
    players: Sequence[roster.Who], usable: Sequence[Features], broken: Mapping[Path, str]
) -> dict[Path | None, str]:
    """The fault for each entrant whose own features are broken, so that it does not take another's.

    A file of features is an entrant's own if each lies nearest to the other, by `nearness`, with no tie.
    """
    paths = {path for who in players if (path := _path_of(who))}
    faults: dict[Path | None, str] = {}
    for file, fault in broken.items():
        near = {path: nearness(path, file)[:2] for path in paths}
        if owner := max(near, key=near.__getitem__, default=None):
            rivals = [near[other] for other in paths - {owner}]
            rivals += [nearness(owner, features)[:2] for features in usable]
            if all(near[owner] > rival for rival in rivals):
                faults[owner] = fault
    return faults


def _fingerprinted(features: Features) -> Features:
    """Returns the features after computing their fingerprint, so that a fault in them is raised here.

    Otherwise it would be raised while another entrant's weights were being loaded.
    """
    _ = features.fingerprint
    return features


def _unique(name: str, taken: Mapping[str, object]) -> str:
    """The name with only printable characters, and with a number such as (2) if it is taken."""
    name = "".join(letter if letter.isprintable() else " " for letter in name).strip() or "unnamed"
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(choice for choice in (name, *numbered) if choice not in taken)
