"""Hypotheses, malformed examples and limits."""

import itertools
import random

import pytest

from boardlearn.concept import (
    ENJOYSPORT,
    ENJOYSPORT_EXAMPLES,
    AllSubsets,
    Attributes,
    CandidateElimination,
    Conjunction,
    Conjunctions,
    Disjunctions,
    FindS,
    FiniteSpace,
    LimitError,
    ListThenEliminate,
    Rectangles,
    draw,
)

SKY = Conjunctions(Attributes({"Sky": ["Sunny", "Rainy"], "Wind": ["Strong"]}))


def switches(count):
    return Conjunctions(Attributes({f"x{i}": ["on", "off"] for i in range(count)}))


def off(count, *positions):
    return ["off" if i in positions else "on" for i in range(count)]


def test_conjunctions_print_as_written_and_all_empty_ones_are_one():
    assert str(Conjunction("Sunny", "?", "∅")) == "⟨Sunny, ?, ∅⟩"
    assert len({Conjunction("Sunny", "∅"), Conjunction("∅", "?"), SKY.most_specific}) == 1


def test_generality_is_a_partial_order_on_hypotheses_as_written():
    sunny, strong = Conjunction("Sunny", "?"), Conjunction("?", "Strong")
    assert SKY.most_specific < Conjunction("sunny", "STRONG") < sunny <= sunny < SKY.most_general
    assert strong < SKY.most_general
    assert not any([sunny >= strong, strong >= sunny, sunny > sunny])


def test_letter_case_and_stray_spaces_make_no_new_values():
    assert Attributes({"Sky": ["Very  sunny", " very SUNNY "]})["Sky"] == ("Very sunny",)
    assert str(FindS(SKY).learn([" SUNNY", "strong "], "Yes").hypothesis) == "⟨Sunny, Strong⟩"
    assert Conjunction("Sunny", "?").covers(("sunny", "x"))


@pytest.mark.parametrize("label", ["no", "NO", False, 0, "0", -1, "−", "False"])
def test_a_negative_label_is_negative_however_python_would_take_it(label):
    assert FindS(SKY).learn(["Sunny", "Strong"], label).hypothesis == SKY.most_specific


@pytest.mark.parametrize(
    ("instance", "label", "message"),
    [
        (["?", "Strong"], True, r"Sky is '\?', which is a missing value"),
        (["Sunny", None], True, "Wind is empty"),
        (["Sunny", float("nan")], True, "Wind is empty"),
        (["Foggy", "Strong"], True, "Sky is 'Foggy', which is none of its values: Sunny, Rainy"),
        (["Sunny"], True, "An instance is a list of values for Sky, Wind"),
        ("ab", True, "An instance is a list"),
        (["Sunny", "Strong"], "maybe", "The label 'maybe'"),
    ],
)
def test_a_malformed_example_is_named_and_its_batch_is_not_learned(instance, label, message):
    learner = CandidateElimination(SKY)
    with pytest.raises(ValueError, match=f"Example 2: {message}"):
        learner.learn_all([(["Rainy", "Strong"], False), (instance, label)])
    assert (learner.examples, learner.version_space.size) == ([], 7)


def test_a_question_mark_is_no_wildcard_in_a_vote():
    with pytest.raises(ValueError, match="missing value"):
        CandidateElimination(SKY).version_space.votes(["?", "Strong"])


def test_a_hypothesis_with_an_unknown_value_is_no_member():
    assert Conjunction("Foggy", "?") not in CandidateElimination(SKY).version_space


def test_when_every_instance_is_negative_the_empty_hypothesis_remains():
    learner = CandidateElimination(SKY).learn_all((x, False) for x in SKY.instances())
    assert learner.version_space.S == learner.version_space.G == (SKY.most_specific,)
    assert (learner.version_space.size, learner.collapsed_at) == (1, None)


def test_a_point_off_the_grid_is_refused():
    with pytest.raises(ValueError, match="not a point of the grid"):
        FindS(Rectangles(range(3), range(3))).learn((1, 1.5), True)


def test_rules_that_cover_the_same_instances_are_one_hypothesis():
    rules = {"even": lambda x: x[0] % 2 == 0, "not odd": lambda x: x[0] % 2 != 1, "small": lambda x: x[0] < 3}
    space = FiniteSpace([[n] for n in range(6)], rules)
    version_space = ListThenEliminate(space).learn([2], True).version_space
    assert sorted(map(str, version_space.S)) == sorted(map(str, version_space.G)) == ["even", "small"]
    with pytest.raises(TypeError, match="ListThenEliminate takes any finite space"):
        CandidateElimination(space)


@pytest.mark.parametrize("space", [lambda a: ListThenEliminate(Conjunctions(a)), Disjunctions, AllSubsets])
def test_a_space_too_large_to_list_is_refused(space):
    with pytest.raises(LimitError, match="1,000,000"):
        space(switches(60).attributes)


def test_a_g_of_a_billion_is_refused_while_s_size_and_votes_stand():
    negatives = [(off(60, pair, pair + 30), False) for pair in range(30)]
    version_space = CandidateElimination(switches(60)).learn_all([*negatives, (off(60), True)]).version_space
    with pytest.raises(LimitError, match="10,000"):
        len(version_space.G)
    assert list(version_space.S) == [Conjunction(*off(60))]
    assert version_space.size == 3**30
    assert version_space.votes(version_space.best_query()) == (3**29, 2 * 3**29)
    assert len(set(itertools.islice(version_space, 100))) == 100


@pytest.mark.parametrize("seed", range(4))
def test_no_order_is_refused_where_the_final_g_is_small(seed):
    pairs = [(off(60, pair, pair + 30), False) for pair in range(30)]
    crossed = [(off(60, a, b), False) for a in range(30) for b in range(30, 60)]
    examples = [*pairs, (off(60), True), *crossed]  # G has 2³⁰ members after the positive, and 2 in the end
    if seed:
        random.Random(seed).shuffle(examples)
    version_space = CandidateElimination(switches(60)).learn_all(examples).version_space
    assert (len(version_space.G), version_space.size) == (2, 2**31 - 1)


def test_a_thousand_constraints_exhaust_no_stack():
    examples = [(off(1100), True), *((off(1100, i), False) for i in range(1050))]
    version_space = CandidateElimination(switches(1100)).learn_all(examples).version_space
    assert (len(version_space.G), version_space.size) == (1, 2**50)


def test_a_long_trace_works_out_only_the_steps_that_change_something():
    rng = random.Random(0)
    instances = [rng.choices(["on", "off"], k=8) for _ in range(5000)]
    learner = CandidateElimination(switches(8)).learn_all((x, x[:2] == ["on", "on"]) for x in instances)
    results = [(step.result, step.result.size) for step in learner.trace()]
    assert len({id(result) for result, _ in results}) == len({size for _, size in results}) < 30


def drawn(version_space):
    texts = draw(version_space).axes[0].texts
    return [text.get_text() for text in texts if text.get_text()], sum(not text.get_text() for text in texts)


def test_the_picture_is_the_books_six_hypotheses_and_seven_arrows():
    learner = CandidateElimination(Conjunctions(ENJOYSPORT)).learn_all(ENJOYSPORT_EXAMPLES)
    labels, arrows = drawn(learner.version_space)
    assert [label.partition("⟨")[0].strip() for label in labels[1:]] == ["S:", "", "", "", "G:", "G:"]
    assert arrows == 7
    assert drawn(learner.step(1).result) == (
        [
            "64 hypotheses; the 62 between S and G are not drawn",
            "S:  ⟨Sunny, Warm, Normal, Strong, Warm, Same⟩",
            "G:  ⟨?, ?, ?, ?, ?, ?⟩",
        ],
        1,
    )
