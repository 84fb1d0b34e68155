import os
import socket
import threading
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin

import boardlearn as bl
from boardlearn.play import cluster as module
from boardlearn_envs import checkers
from support import CLASSES, guide_file

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}


@pytest.fixture(scope="module")
def local():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster


def test_a_cluster_gives_the_same_weights_and_matches_as_threads(local, cli):
    options = "--games", 64, "--round-size", 32, "--search", 2, "--monitor", "material@1"
    spread, here = (
        cli.report("train", *options, "--dask", local.scheduler_address),
        cli.report("train", *options),
    )
    assert np.array_equal(bl.load(spread["weights"]).weights, bl.load(here["weights"]).weights)
    assert spread["matches"] == here["matches"]
    with Client(local) as client:
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_users_game_travels_to_the_workers(local, tmp_path):
    (tmp_path / "hex.py").write_text(guide_file("hex.py"), encoding="utf-8")
    game, settings = f"{tmp_path}/hex.py:game", {"games": 24, "round_size": 8}
    here = bl.train(game, **settings)
    (tmp_path / "hex.py").unlink()
    with bl.Cluster(local.scheduler_address) as cluster:
        spread = bl.train(here.value.game, workers=cluster, **settings)
    assert np.array_equal(spread.value.weights, here.value.weights)


@pytest.mark.parametrize(("game", "name"), [(checkers, "pieces"), (CLASSES["Kalah"], "numbers")])
def test_a_built_in_set_travels_with_a_users_additions(local, game, name):
    features = bl.features_for(game, name).plus(lambda position: position.state[-1])
    settings = {"features": features, "games": 16, "round_size": 8, "hidden": 0, "search": 1, "monitor": []}
    with bl.Cluster(local.scheduler_address) as cluster:
        spread, here = (bl.train(game, workers=w, **settings).value.weights for w in (cluster, 1))
    assert np.array_equal(spread, here)


def test_a_comparison_of_a_class_is_the_same_on_a_cluster(local):
    designs, settings = {"few": {"games": 8}, "more": {"games": 64}}, {"seeds": 2, "match_games": 20}
    with bl.Cluster(local.scheduler_address) as cluster:
        spread, here = (bl.compare(CLASSES["Kalah"], designs, workers=w, **settings) for w in (cluster, 1))
    assert spread.designs == here.designs


def test_a_client_is_taken_through_cluster_and_stays_open(local):
    with Client(local) as client:
        for given in client, local.scheduler_address:
            with pytest.raises(TypeError, match=r"bl\.Cluster\(address\) or bl\.Cluster\(client\)"):
                bl.match("random", "random", workers=given)
        with bl.Cluster(client) as cluster:
            assert bl.match("random", "random", games=8, workers=cluster) == bl.match(
                "random", "random", games=8
            )
        assert client.submit(abs, -1).result() == 1


def test_a_worker_with_another_version_is_named(local, monkeypatch):
    monkeypatch.setattr(module, "_own_version", lambda: "99.0")
    with pytest.raises(ValueError, match=r"worker at tcp://127.0.0.1.* has boardlearn \d.*needs 99.0"):
        bl.Cluster(local.scheduler_address)


def test_a_lost_worker_costs_only_its_task(local):
    with Client(local) as client:
        victim, killed = next(iter(client.run(os.getpid).values())), threading.Event()

    class Killer(SchedulerPlugin):
        finished = 0

        def transition(self, key, start, finish, *args, **kwargs):
            self.finished += finish == "memory"
            if self.finished == 3 and not killed.is_set():  # in the middle of the first round
                killed.set()
                os.kill(victim, 9)

    local.scheduler.add_plugin(Killer())
    with bl.Cluster(local.scheduler_address) as cluster:
        round_, value = bl.Round(200), bl.Value(bl.features_for(checkers), [0, 1, -1, 1, -1, 0, 0])
        starts = [checkers.position()] * 200
        spread, here = (bl.SelfPlay(4, workers=w).play(value, starts, round_) for w in (cluster, 1))
    assert killed.is_set()
    assert np.array_equal(spread.states, here.states)


def test_a_scheduler_that_does_not_answer_is_named(cli, monkeypatch):
    monkeypatch.setattr(module, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f"No Dask scheduler answers at {address}" in cli.refusal("train", "--dask", address)


def test_a_scheduler_with_no_workers_is_named(monkeypatch):
    monkeypatch.setattr(module, "SECONDS_TO_CONNECT", 1)
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as empty,
        pytest.raises(ConnectionError, match="has no workers"),
    ):
        bl.Cluster(empty.scheduler_address)


def test_a_scheduler_that_is_lost_is_named():
    with LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as doomed:
        cluster = bl.Cluster(doomed.scheduler_address)
        threading.Timer(0.3, doomed.sync, [doomed.scheduler.close]).start()
        with cluster, pytest.raises(ConnectionError, match="has failed"):
            list(cluster.map(lambda seconds, _: time.sleep(seconds), 2, [0]))
