"""Every answer equals that of an oracle which lists plain tuples and shares no code with the product."""

import itertools
from collections.abc import Callable
from dataclasses import astuple
from typing import NamedTuple
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from boardlearn.concept import (
    Attributes,
    CandidateElimination,
    Conjunctions,
    FindS,
    ListThenEliminate,
    OrderedSpace,
    Rectangles,
)


class World(NamedTuple):
    """A space and the oracle's view of it, in which None is the hypothesis that covers nothing."""

    space: OrderedSpace
    hypotheses: list
    instances: list
    strangers: list  # instances with values that were never seen
    matches: Callable
    includes: Callable
    written: Callable

    def covers(self, h, x):
        return h is not None and self.matches(h, x)

    def at_least(self, h, k):
        return k is None or (h is not None and self.includes(h, k))

    def members(self, examples):
        return [h for h in self.hypotheses if all(self.covers(h, x) == label for x, label in examples)]

    def plain(self, hypotheses):
        return sorted((None if h.is_empty else self.written(h) for h in hypotheses), key=str)


class PlainConjunctions(Conjunctions):
    """Only `generalize` and `specialize`, as a user's own space would have."""

    version_space = OrderedSpace.version_space


@st.composite
def conjunctions(draw):
    domains = draw(st.lists(st.sampled_from(["a", "ab", "ab", "abc"]), min_size=1, max_size=4))
    kind = draw(st.sampled_from([Conjunctions, Conjunctions, PlainConjunctions]))

    def matches(h, x):
        return all(c in ("?", value) for c, value in zip(h, x, strict=True))

    return World(
        kind(Attributes({f"x{i}": list(values) for i, values in enumerate(domains)})),
        [None, *itertools.product(*(values + "?" for values in domains))],
        list(itertools.product(*domains)),
        draw(st.lists(st.tuples(*(st.sampled_from(values + "z") for values in domains)), max_size=3)),
        matches,
        matches,
        lambda h: h.constraints,
    )


@st.composite
def rectangles(draw):
    x, y = range(-1, draw(st.integers(0, 3))), range(2, draw(st.integers(3, 6)))
    return World(
        Rectangles(x, y),
        [None, *((a, b, c, d) for a, b, c, d in itertools.product(x, x, y, y) if a <= b and c <= d)],
        list(itertools.product(x, y)),
        [],
        lambda h, p: h[0] <= p[0] <= h[1] and h[2] <= p[1] <= h[3],
        lambda h, k: h[0] <= k[0] and k[1] <= h[1] and h[2] <= k[2] and k[3] <= h[3],
        astuple,
    )


@st.composite
def problems(draw):
    """Labels come from a hypothesis, which may cover nothing, and a few are then wrong."""
    world = draw(st.one_of(conjunctions(), conjunctions(), rectangles()))
    rng = draw(st.randoms(use_true_random=True))
    target, noise = rng.choice(world.hypotheses), rng.choice([0, 0, 0.2])
    inside = [x for x in world.instances if world.covers(target, x)]
    instances = rng.choices(world.instances, k=rng.randint(0, 8)) + rng.sample(inside, min(len(inside), 2))
    rng.shuffle(instances)
    return world, [(x, world.covers(target, x) != (rng.random() < noise)) for x in instances]


def check_boundaries(world, version_space, members):
    def beaten(h, beats):
        return any(k != h and beats(k, h) for k in members)

    assert (version_space.size, bool(version_space)) == (len(members), bool(members))
    assert world.plain(version_space) == sorted(members, key=str)
    general = [h for h in members if not beaten(h, world.at_least)]
    specific = [h for h in members if not beaten(h, lambda k, h: world.at_least(h, k))]
    assert world.plain(version_space.G) == sorted(general, key=str)
    assert world.plain(version_space.S) == sorted(specific, key=str)


learners = st.sampled_from([CandidateElimination, CandidateElimination, ListThenEliminate])


@settings(max_examples=300)
@given(problems(), learners)
def test_every_step_of_the_trace(problem, learner):
    world, examples = problem
    learned = learner(world.space).learn_all(examples)
    assert len(list(learned.trace())) == len(examples)
    for step in learned.trace():
        check_boundaries(world, step.result, world.members(examples[: step.number]))


@settings(max_examples=300)
@given(problems(), learners, st.sampled_from([0, 20]))
def test_membership_votes_and_the_best_query(problem, learner, tabulated):
    world, examples = problem
    members = world.members(examples)

    def votes(x):
        yes = sum(world.covers(h, x) for h in members)
        return yes, len(members) - yes

    with patch("boardlearn.concept.conjunctions.MAX_TABULATED", tabulated):
        version_space = learner(world.space).learn_all(examples).version_space
        assert world.plain(h for h in world.space if h in version_space) == sorted(members, key=str)
        for x in world.instances + world.strangers:
            assert version_space.votes(x) == votes(x)
        query, best = version_space.best_query(), max(min(votes(x)) for x in world.instances)
    assert min(votes(query)) == best > 0 if query else best == 0


@given(problems(), st.randoms())
def test_one_at_a_time_in_any_order_is_the_batch(problem, rng):
    world, examples = problem
    learner = CandidateElimination(world.space)
    earlier = [learner.learn(*example).version_space for example in rng.sample(examples, len(examples))]
    check_boundaries(world, learner.version_space, world.members(examples))
    batch = CandidateElimination(world.space).learn_all(examples).version_space
    assert list(batch.G) == list(learner.version_space.G)
    assert [v.size for v in earlier] == [
        len(world.members(learner.examples[: n + 1])) for n in range(len(earlier))
    ]


@given(problems())
def test_find_s_is_the_most_specific_cover_of_the_positives(problem):
    world, examples = problem
    (found,) = world.plain([FindS(world.space).learn_all(examples).hypothesis])
    covers = world.members([(x, label) for x, label in examples if label])
    assert found in covers
    assert all(world.at_least(h, found) for h in covers)


@settings(max_examples=400)
@given(problems(), learners)
def test_a_collapse_names_the_first_impossible_example_and_a_minimal_conflict(problem, learner):
    world, examples = problem
    learned = learner(world.space).learn_all(examples)
    last = next((n for n in range(1, len(examples) + 1) if not world.members(examples[:n])), None)
    assert learned.collapsed_at == last
    conflict = learned.conflict()
    if last is None:
        assert conflict == []
        return
    assert all(n < last for n in conflict)
    assert not world.members([examples[n - 1] for n in [*conflict, last]])
    assert all(
        world.members([examples[n - 1] for n in [*conflict, last] if n != spared]) for spared in conflict
    )


@given(problems(), learners, st.randoms())
def test_asking_finds_the_teachers_concept(problem, learner, rng):
    world, _ = problem
    target = rng.choice(world.hypotheses)
    members = world.plain(learner(world.space).ask(lambda x: world.covers(target, x)).version_space)
    assert target in members
    assert all(world.covers(h, x) == world.covers(target, x) for h in members for x in world.instances)


@given(st.randoms(use_true_random=True))
def test_counting_by_search_on_ten_attributes(rng):
    masks = [rng.getrandbits(10) & rng.getrandbits(10) or 1 for _ in range(rng.randint(1, 12))]
    examples = [([mask >> i & 1 for i in range(10)], mask == 0) for mask in [*masks, 0]]
    members = {kept for kept in range(1024) if all(kept & mask for mask in masks)}
    general = [
        kept for kept in members if not any(kept >> i & 1 and kept ^ 1 << i in members for i in range(10))
    ]
    space = Conjunctions(Attributes({f"x{i}": [0, 1] for i in range(10)}))
    with patch("boardlearn.concept.conjunctions.MAX_TABULATED", 0):
        version_space = CandidateElimination(space).learn_all(examples).version_space
        assert (version_space.size, len(version_space.G)) == (len(members), len(general))
