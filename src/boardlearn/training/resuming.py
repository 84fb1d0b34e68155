"""Checking that a resumed run is still the experiment that it began as."""

from collections.abc import Mapping
from typing import Any

from boardlearn.play.workers import Workers
from boardlearn.storage.weights import WEIGHTS_FILE, load
from boardlearn.training.checkpoint import Checkpoint
from boardlearn.training.memory import SMALL_ROUND, check_round_fits, most_games_in_a_round
from boardlearn.training.modules import METHODS, labels, options_of, split
from boardlearn.training.plan import Plan, implied_by, plan
from boardlearn.training.settings import DEFAULTS, DIGESTS, IN_A_FILE, LIMITS, Settings, options_in
from boardlearn.user_code import names_code
from boardlearn_envs import GameLike

_MAY_CHANGE = {*LIMITS, "monitor", "snapshots", "own", "pdn"}  # a PDN file may move: its digest is checked


def resumed_plan(
    game: GameLike | None, given: Mapping[str, Any], workers: Workers, checkpoint: Checkpoint
) -> Plan:
    """The plan of a saved run. Its limits may change, and the user's own parts must be given again."""
    saved, folder = dict(checkpoint.settings), checkpoint.folder
    # A saved file must never choose code to run, so the user has to name any such code again.
    could_be_code = "game", "features", "opponent", "monitor", *IN_A_FILE
    code = [key for key in could_be_code if names_code(str(saved.get(key)))]
    saved["own"] = own = [*saved.get("own", ()), *code]
    objects, named = split(given)
    was = DEFAULTS | saved | options_in(saved)
    changes = {key: item for key, item in named.items() if key in (*LIMITS, *own) or item != was[key]}
    design = plan(game, changes | objects, workers, saved, resuming=checkpoint)
    features, settings, now = design.features, design.settings, design.settings.flat()

    # Format 1 left some defaults unsaid, and called every object a user's own.
    was |= {key: item for key, item in implied_by(was, features).items() if was[key] is None}
    for role in METHODS.keys() & own & objects.keys():
        if saved[role] in labels(objects[role]):
            was |= {
                key: now.get(key)
                for key in options_of(role, objects[role], features, settings.seed) or [role]
            }
            was["own"] = [key for key in was["own"] if key != role or role in settings.own]
    before = Settings.of(was).flat()
    causes = [
        f"{key} = {before.get(key)}, not {now.get(key)}"
        for key in before | now
        if before.get(key) != now.get(key) and key not in _MAY_CHANGE
    ]
    causes += [f"another {role}" for role in METHODS if (role in was["own"]) != (role in settings.own)]
    if "game_digest" in saved and checkpoint.is_of(features.game):  # it may be in an earlier format
        saved["game_digest"] = features.game.probe.digest
    causes += [
        cause for key, cause in DIGESTS.items() if key in saved and saved[key] != design.digests.get(key)
    ]
    if not causes and (changed := checkpoint.what_changed(features)):
        causes.append(DIGESTS[changed])
    if causes:
        raise ValueError(
            f"The run in {folder} was made with {causes[0]}. Only its limits and monitoring can change."
        )
    if "start_digest" in saved:
        design.digests["start_digest"] = saved["start_digest"]
    if saved.get("format") == 1 and "features" in own and (folder / WEIGHTS_FILE).exists():
        # Its checkpoint says nothing of the features, but its weights know their names.
        load(folder, game=features.game, features=features)
    _check_extension(settings, checkpoint)
    # A new limit may reach a stage with larger rounds, or leave more games over for the last.
    may_grow = changes.keys() & LIMITS and max(settings.round_sizes) > SMALL_ROUND
    if may_grow and settings.round_size <= most_games_in_a_round(features, settings):
        check_round_fits(features, settings)
    return design


def _check_extension(settings: Settings, checkpoint: Checkpoint) -> None:
    """Refuses a new limit that the run has passed, since earlier weights would replace the folder's."""
    saved, folder, seconds = checkpoint.settings, checkpoint.folder, settings.seconds
    if seconds and seconds != saved.get("seconds") and seconds <= checkpoint.seconds:
        raise ValueError(
            f"The run in {folder} has learned for {checkpoint.seconds:,.2f} seconds. "
            "The limit counts the whole run, so ask for more than that."
        )
    games, before, size = settings.games, saved.get("games"), settings.round_size_after(checkpoint.games)
    # A last round of an unusual size comes after the checkpoint, but the saved weights include it.
    played = before if before and before < checkpoint.games + 2 * size else checkpoint.games
    least = max(played, checkpoint.games + size)
    if games and games not in (before, played) and games < least:
        raise ValueError(
            f"The run in {folder} has played {played:,} games. Ask for at least {least:,} in all."
        )
