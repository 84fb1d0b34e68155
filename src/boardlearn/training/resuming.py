"""Holding a resumed run to the experiment that it began as."""

from collections.abc import Mapping
from typing import Any

from boardlearn.play.workers import Workers
from boardlearn.storage.weights import WEIGHTS_FILE, load
from boardlearn.training.checkpoint import Checkpoint
from boardlearn.training.limits import SMALL_ROUND, check_round_fits, most_games_in_a_round
from boardlearn.training.modules import METHODS, labels
from boardlearn.training.plan import Plan, plan, split
from boardlearn.training.record import same
from boardlearn.training.settings import DIGESTS, IN_A_FILE, LIMITS, Settings
from boardlearn.user_code import names_code
from boardlearn_envs import Game


def resumed_plan(
    game: Game | str | None, given: Mapping[str, Any], workers: Workers, checkpoint: Checkpoint
) -> Plan:
    """The saved plan. It may be given new limits, and must be given the user's own parts again."""
    saved, folder = dict(checkpoint.settings), checkpoint.path.parent
    # A saved file never chooses code to run.
    could_be_code = "game", "features", "opponent", "monitor", *IN_A_FILE
    code = [key for key in could_be_code if names_code(str(saved.get(key)))]
    saved["own"] = own = [*saved.get("own", ()), *code]
    objects, named = split(given)

    def refuse(cause: str) -> ValueError:
        return ValueError(
            f"The run in {folder} was made with {cause}. Only its limits and monitoring can change."
        )

    changes = {
        key: item for key, item in named.items() if key in (*LIMITS, *own) or not same(item, saved.get(key))
    }
    design = plan(game, changes | objects, workers, saved, resuming=True)
    now, exempt = design.record, {*LIMITS, "monitor", "snapshots", "format", "own", "pdn"}
    for role in METHODS.keys() & own:
        if role not in objects or saved[role] not in labels(objects[role]):
            raise refuse(
                f"{role} = {saved[role]}, not {labels(objects[role])[0] if role in objects else now[role]}"
            )
        exempt.update(design.described[role])
    asked = {
        *changes,
        *objects,
        *(key for role in METHODS.keys() & objects for key in design.described[role]),
    }
    for key in sorted(now.keys() - exempt, key=lambda key: (key in DIGESTS, key not in METHODS, key)):
        was = saved.get(key)
        if not same(was, now[key]) and (was is not None or key in asked):  # a later format may add keys
            raise refuse(DIGESTS.get(key, f"{key} = {was}, not {now[key]}"))
    if "start_digest" in saved:
        now["start_digest"] = saved["start_digest"]
    if saved.get("format") == 1 and "features" in own and (folder / WEIGHTS_FILE).exists():
        # Its checkpoint says nothing of the features, but its weights know their names.
        load(folder, game=design.features.game, features=design.features)
    _check_extension(design.settings, checkpoint)
    features, settings = design.features, design.settings
    # A new limit may reach a stage with larger rounds, or leave more games over for the last.
    may_grow = changes.keys() & LIMITS and max(settings.round_sizes) > SMALL_ROUND
    if may_grow and settings.round_size <= most_games_in_a_round(features, settings):
        check_round_fits(features, settings)
    return design


def _check_extension(settings: Settings, checkpoint: Checkpoint) -> None:
    """New limits must lie ahead, or the folder's weights would give way to earlier ones."""
    saved, folder, seconds = checkpoint.settings, checkpoint.path.parent, settings.seconds
    if seconds and seconds != saved.get("seconds") and seconds <= checkpoint.seconds:
        raise ValueError(
            f"The run in {folder} has learned for {checkpoint.seconds:,.2f} seconds. Ask for more in all."
        )
    games, before, size = settings.games, saved.get("games"), settings.round_size_after(checkpoint.games)
    # A last, uneven round follows the checkpoint, and its games are in the saved weights.
    played = before if before and before < checkpoint.games + 2 * size else checkpoint.games
    least = max(played, checkpoint.games + size)
    if games and games not in (before, played) and games < least:
        raise ValueError(
            f"The run in {folder} has played {played:,} games. Ask for at least {least:,} in all."
        )
