"""What depends on Numba's inner workings, tested directly, so that a new Numba shows what it has broken."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import float32, float64, int64, void

from boardlearn_envs import lowest_bit, popcount
from boardlearn_jit import (
    Interface,
    address_of,
    by_address,
    kernel,
    prefetch,
    reinterpret,
    select,
    stack_space,
    vectors,
    words_at,
)
from boardlearn_jit.bits import float_popcount, reverse_bits, shift_down, signed
from boardlearn_jit.tuples import MEMO_BITS, OBJECT, Memo, as_tuple, direct, length, mapped, read
from support import guide_file

IMPORTS = {
    "from": ("from boardlearn.inner import ANSWER", "ANSWER"),
    "relative": ("from .inner import ANSWER", "ANSWER"),
    "relative module": ("from . import inner", "inner.ANSWER"),
    "plain": ("import boardlearn.inner", "boardlearn.inner.ANSWER"),
    "indented": ("if True:\n    import boardlearn.inner as inner", "inner.ANSWER"),
}


def toy_project(folder, form="from"):
    """A kernel that uses another file's constant. Each run is a new process: (result, cache hits)."""
    (folder / "boardlearn").mkdir()
    (folder / "boardlearn/__init__.py").touch()
    (folder / "boardlearn/inner.py").write_text("ANSWER = 1\n")
    statement, name = IMPORTS[form]
    (folder / "boardlearn/outer.py").write_text(
        f"{statement}\nfrom boardlearn_jit import kernel\n@kernel\ndef answer():\n    return {name}\n"
    )

    def run(before="", **environment):
        probe = (
            f"{before}\nfrom boardlearn.outer import answer; print(answer(), len(answer.stats.cache_hits))"
        )
        environment = {
            key: text for key, text in os.environ.items() if key != "NUMBA_CACHE_DIR"
        } | environment
        command = [sys.executable, "-B", "-c", probe]
        return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()

    return run


@pytest.mark.parametrize("form", IMPORTS)
def test_a_cached_kernel_notices_an_edit_in_another_file(form, tmp_path):
    run = toy_project(tmp_path, form)
    assert run() == ["1", "0"]
    (tmp_path / "boardlearn/inner.py").write_text("ANSWER = 2\n")
    assert run() == ["2", "0"]


@pytest.mark.parametrize("suffix", ["nbc", "nbi"])
def test_a_damaged_cache_mends_itself(suffix, tmp_path):
    run = toy_project(tmp_path)
    run()
    (file,) = tmp_path.rglob(f"*.{suffix}")
    whole = file.read_bytes()
    middle = len(whole) // 2
    file.write_bytes(whole[:middle] + (bytes(64) + whole[middle + 64 :] if suffix == "nbc" else b""))
    assert [run(), run()] == [["1", "0"], ["1", "1"]]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    run = toy_project(tmp_path)
    assert run("import os\ndef full(*_): raise OSError(28, 'No space')\nos.replace = full") == ["1", "0"]
    (tmp_path / "boardlearn/__pycache__").rmdir()
    (
        blocked := tmp_path / "boardlearn/__pycache__"
    ).touch()  # a file stops even a superuser making the folder
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "LOCALAPPDATA"], str(blocked))
    assert run(**nowhere) == ["1", "0"]


@kernel
def bit_operations(word, by):
    return (
        popcount(word),
        lowest_bit(word),
        shift_down(word, by),
        reverse_bits(word, 64),
        float_popcount(word),
    )


@given(st.integers(-(2**63), 2**63 - 1), st.integers(0, 63))
def test_bit_operations_agree_with_the_digits_of_a_word(word, by):
    digits = f"{word % 2**64:064b}"
    expected = (
        digits.count("1"),
        f"1{digits}"[::-1].index("1"),
        signed(int(digits, 2) >> by),
        signed(int(digits[::-1], 2)),
        float(digits.count("1")),
    )
    assert bit_operations(word, by) == expected
    assert (popcount(word), lowest_bit(word)) == expected[:2]  # as plain Python too
    assert float_popcount(word) == expected[-1]


def test_vectors_agree_with_numpy():
    @kernel
    def work(a, b, out):
        x, y = vectors.load(a, 3), vectors.load(b, 0)
        vectors.store(out, 1, vectors.multiply_add(vectors.where_positive(x, y), vectors.splat(2.0), x))
        return vectors.total(vectors.multiply(x, y)), vectors.differing(x, y)

    a, b, out = np.random.default_rng(0).integers(-2, 3, (3, 70)).astype(np.float32)
    x, y = a[3:67], b[:64]
    assert work(a, b, out) == (x @ y, signed(sum(1 << int(lane) for lane in np.flatnonzero(x != y))))
    assert out[1:65].tolist() == (2 * y * (x > 0) + x).tolist()


def test_vectors_of_shorts_agree_with_numpy():
    @kernel
    def work(a, out):
        sums = vectors.add_shorts(vectors.load_shorts(a, 0), vectors.load_shorts(a, 5))
        vectors.store(out, 0, vectors.rectified(sums))

    a = np.random.default_rng(0).integers(-999, 999, 70).astype(np.int16)
    work(a, out := np.zeros(64, np.float32))
    assert out.tolist() == np.maximum(a[:64] + a[5:69], 0).tolist()


def test_memory_on_the_stack_is_read_back_as_it_was_written():
    space, singles = stack_space(float64), reinterpret(float32)

    @kernel
    def work(words, n):
        small, large, row = space(2), space(300), space(n)
        large[:], small[:], row[:] = 7, 8, 0.5
        again = words_at(address_of(words), 2)
        return large.sum(), small.sum(), row.sum(), singles(again)[3]

    assert work(np.arange(4, dtype=np.float32).view(np.int64), 5) == (2100, 16, 2.5, 3)


class Inner(NamedTuple):
    share: float
    is_set: bool


class Outer(NamedTuple):
    number: int
    inner: Inner
    block: Annotated[np.ndarray, 3]


def test_a_kernel_reads_a_named_tuple_by_its_address():
    @kernel
    def work(outer):
        outer.block[1, 2, 3] += outer.number
        return outer.inner.share, outer.inner.is_set, outer.block.shape

    outer = by_address(Outer(-5, Inner(0.25, True), np.arange(40).reshape(2, 4, 5)))
    assert work(outer) == (0.25, True, (2, 4, 5))
    assert outer.block[1, 2, 3] == 33 - 5


def test_tuples_go_in_and_out_of_a_kernel_and_none_is_leaked():
    space = stack_space(int64)

    @direct(OBJECT)
    def echo(numbers):
        return as_tuple(read(numbers, space(length(numbers))))

    given = (-(2**63), np.int64(7), 2**63 - 1)
    before, result = sys.getrefcount(given), echo()(given)
    assert result == given
    assert (sys.getrefcount(result), sys.getrefcount(given)) == (2, before)
    with pytest.raises(OverflowError):
        echo()((2**64,))
    with pytest.raises(TypeError):
        echo()(("1",))


def test_results_and_exceptions_pass_through_a_call_by_address():
    interface = Interface(void, int64, float64[::1])
    call, call_python = interface.call, interface.call_python

    @kernel
    def caller(address, in_python, n, out):
        if in_python:
            call_python(address, (n, out))
        else:
            call(address, (n, out))

    def halve(n, out):
        if n < 0:
            raise KeyError("negative")
        out[1] = n / 2

    handle = interface.handle(halve)
    for address, in_python in (interface.address(halve), False), (handle[0], True):
        caller(address, in_python, 5, out := np.zeros(2))
        assert out.tolist() == [0, 2.5]
        with pytest.raises(KeyError, match="negative"):
            caller(address, in_python, -1, out)


def test_with_the_jit_disabled_a_users_code_runs_as_python_and_learns_the_same(cli):
    """A debugger is a trace function, so what one can see, a user can step through."""
    Path("hex.py").write_text(guide_file("hex.py"), encoding="utf-8")
    Path("probe.py").write_text(
        "import sys, boardlearn as bl\n"
        "from boardlearn.user_code import game_for\n"
        "from boardlearn_envs import popcount\n"
        "def extract(state, x):\n    x[0] = popcount(state[0] & 0x739C0)\n"
        "game, seen = game_for('hex.py:game'), set()\n"
        "features = bl.Features(game=game, names=['centre'], extract=extract)\n"
        "value, round_ = bl.Value(features, [0, 1]), bl.Round(2)\n"
        "def play(): return bl.SelfPlay(workers=1).play(value, [game.position()] * 2, round_)\n"
        "play()\n"
        "sys.settrace(lambda frame, *_: seen.add(frame.f_code.co_name))\n"
        "print(play().moves.tolist())\n"
        "print(sorted(seen & {'joins', 'status', 'legal_moves', 'extract'}))\n"
    )
    stepped, compiled = (
        subprocess.check_output(
            [sys.executable, "probe.py"], env=os.environ | {"NUMBA_DISABLE_JIT": flag}, text=True
        )
        for flag in "10"
    )
    assert stepped.splitlines() == [compiled.splitlines()[0], "['extract', 'joins', 'legal_moves', 'status']"]
    assert compiled.splitlines()[1] == "[]"


def test_fetching_ahead_changes_nothing_even_past_an_arrays_end():
    @kernel
    def total(rows):
        found = 0.0
        for row in range(len(rows)):
            prefetch(rows, row + 10**9)
            prefetch(rows[row], -1)
            found += rows[row, 1]
        return found

    assert total(np.arange(6.0).reshape(3, 2)) == 1 + 3 + 5


def test_select_chooses_as_a_conditional_expression_does():
    larger = kernel(lambda a, b: select(a > b, a, b))
    assert [larger(1.0, 2.0), larger(3.0, -np.inf), larger(np.nan, 4.0)] == [2, 3, 4]


def test_a_memo_gives_what_its_function_does_and_keeps_no_result_that_it_has_replaced():
    space, zero, kept = stack_space(int64), object(), object()
    memo = Memo(lambda number: {0: zero, 7: kept}.get(number) or f"move {1000 // (number + 1)} {number}")

    @direct(OBJECT, OBJECT)
    def named(parts, numbers):
        return mapped(parts, read(numbers, space(length(numbers))))

    references = sys.getrefcount(kept)
    assert named()(memo.parts, (7, 0, 7)) == (kept, zero, kept)
    # There are more of these numbers than slots, so many of them share one.
    for numbers in np.arange(8, 8 + (4 << MEMO_BITS)).reshape(-1, 512).tolist() * 2:
        assert named()(memo.parts, tuple(numbers)) == tuple(map(memo.parts[0], numbers))
    assert sys.getrefcount(kept) == references
    with pytest.raises(ZeroDivisionError):
        named()(memo.parts, (9, -1))
