"""The answers of chapter 2 and its exercises."""

import random
import statistics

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
    ListThenEliminate,
    Rectangle,
    Rectangles,
)

SPACE = Conjunctions(ENJOYSPORT)
both_learners = pytest.mark.parametrize("learner", [CandidateElimination, ListThenEliminate])


def h(text):
    return Conjunction(*text.split())


def test_the_sizes_of_enjoysport():
    assert (ENJOYSPORT.instance_count, SPACE.size_as_written, SPACE.size) == (96, 5120, 973)
    assert len(set(SPACE)) == 973
    seen = Attributes.observed(list(ENJOYSPORT), [x for x, _ in ENJOYSPORT_EXAMPLES])
    assert (seen.instance_count, Conjunctions(seen).size) == (32, 487)


def test_the_trace_of_find_s():
    assert [str(step.result) for step in FindS(SPACE).learn_all(ENJOYSPORT_EXAMPLES).trace()] == [
        "⟨Sunny, Warm, Normal, Strong, Warm, Same⟩",
        "⟨Sunny, Warm, ?, Strong, Warm, Same⟩",
        "⟨Sunny, Warm, ?, Strong, Warm, Same⟩",
        "⟨Sunny, Warm, ?, Strong, ?, ?⟩",
    ]


@both_learners
@pytest.mark.parametrize(("order", "sizes"), [(1, [64, 32, 28, 6]), (-1, [64, 56, 12, 6])])
def test_the_four_rows_in_order_and_reversed(learner, order, sizes):
    learned = learner(SPACE).learn_all(ENJOYSPORT_EXAMPLES[::order])
    assert [step.result.size for step in learned.trace()] == sizes
    assert set(learned.version_space.S) == {h("Sunny Warm ? Strong ? ?")}
    assert set(learned.version_space.G) == {h("Sunny ? ? ? ? ?"), h("? Warm ? ? ? ?")}


@both_learners
@pytest.mark.parametrize(
    ("instance", "votes", "verdict"),
    [
        ("Sunny Warm Normal Strong Cool Change", (6, 0), True),
        ("Rainy Cold Normal Light Warm Same", (0, 6), False),
        ("Sunny Warm Normal Light Warm Same", (3, 3), None),
        ("Sunny Cold Normal Strong Warm Same", (2, 4), None),
    ],
)
def test_the_votes_on_new_instances(learner, instance, votes, verdict):
    cast = learner(SPACE).learn_all(ENJOYSPORT_EXAMPLES).version_space.votes(instance.split())
    assert (cast, cast.verdict) == (votes, verdict)


def test_one_more_attribute():
    attributes = Attributes({**ENJOYSPORT, "WaterCurrent": ["Light", "Moderate", "Strong"]})
    assert (attributes.instance_count, Conjunctions(attributes).size) == (288, 3889)


def test_disjunctions_of_two_conjunctions():
    space = Disjunctions(ENJOYSPORT)
    spaces = [step.result for step in ListThenEliminate(space).learn_all(ENJOYSPORT_EXAMPLES).trace()]
    assert space.size == 409_846
    assert [(v.size, len(v.G)) for v in spaces] == [(47_681, 1), (23_270, 1), (20_455, 15), (4_844, 12)]


@both_learners
def test_rectangles(learner):
    learned = learner(Rectangles(x=range(11), y=range(11)))
    learned.learn_all((point, "-") for point in [(1, 3), (2, 6), (5, 1), (5, 8), (9, 4)])
    version_space = learned.learn_all((point, "+") for point in [(4, 4), (5, 3), (6, 5)]).version_space
    assert set(version_space.S) == {Rectangle(4, 6, 3, 5)}
    assert set(version_space.G) == {Rectangle(3, 8, 2, 7), Rectangle(2, 8, 2, 5)}
    assert version_space.size == 42
    assert version_space.votes((5, 2)) == version_space.votes(version_space.best_query()) == (21, 21)


def test_without_bias_every_unseen_instance_splits_the_members_in_half():
    attributes = Attributes({"a": [1, 2, 3], "b": [1, 2, 3]})
    examples = {("1", "1"): True, ("2", "3"): False, ("3", "1"): True}
    version_space = ListThenEliminate(AllSubsets(attributes)).learn_all(examples.items()).version_space
    assert [version_space.votes(x) for x in attributes.instances() if x not in examples] == [(32, 32)] * 6
    assert str(version_space.S[0]) == "⟨1, 1⟩ ∨ ⟨3, 1⟩"


def test_find_s_needs_946_35ths_random_examples():
    rng, target, instances = random.Random(0), h("Sunny Warm ? ? ? ?"), list(ENJOYSPORT.instances())
    counts = []
    for _ in range(1500):
        learner = FindS(SPACE)
        while learner.hypothesis != target:
            instance = rng.choice(instances)
            learner.learn(instance, target.covers(instance))
        counts.append(len(learner.examples))
    assert statistics.mean(counts) == pytest.approx(946 / 35, abs=1.2)  # three standard errors


def test_after_one_positive_each_question_halves_the_version_space():
    target = h("Sunny Warm ? ? ? ?")
    learner = CandidateElimination(SPACE).learn(*ENJOYSPORT_EXAMPLES[0]).ask(target.covers)
    assert [step.result.size for step in learner.trace()] == [64, 32, 16, 8, 4, 2, 1]
    assert list(learner.version_space) == [target]
