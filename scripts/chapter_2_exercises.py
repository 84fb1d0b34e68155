"""Works the exercises of chapter 2 of Mitchell's *Machine Learning*. Every answer is computed."""

import random
import statistics

import running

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
    Rectangles,
)

SPACE = Conjunctions(ENJOYSPORT)


def the_running_example() -> None:
    print(f"EnjoySport: {ENJOYSPORT.instance_count} instances")
    print(f"{SPACE.size_as_written:,} hypotheses as written, {SPACE.size} distinct in meaning")
    learner = CandidateElimination(SPACE).learn_all(ENJOYSPORT_EXAMPLES)
    print(*learner.trace(), sep="\n")
    for instance in (
        "Sunny Warm Normal Strong Cool Change",
        "Rainy Cold Normal Light Warm Same",
        "Sunny Warm Normal Light Warm Same",
        "Sunny Cold Normal Strong Warm Same",
    ):
        print(f"{instance}: {learner.version_space.votes(instance.split())}")


def one_more_attribute() -> None:
    attributes = Attributes({**ENJOYSPORT, "WaterCurrent": ["Light", "Moderate", "Strong"]})
    print(f"\n2.1  {attributes.instance_count} instances, {Conjunctions(attributes).size:,} hypotheses")


def the_rows_reversed() -> None:
    print("\n2.2  The rows reversed")
    print(*CandidateElimination(SPACE).learn_all(reversed(ENJOYSPORT_EXAMPLES)).trace(), sep="\n")


def disjunctions() -> None:
    space = Disjunctions(ENJOYSPORT)
    print(f"\n2.3  {space.size:,} distinct disjunctions of two conjunctions")
    for step in ListThenEliminate(space).learn_all(ENJOYSPORT_EXAMPLES).trace():
        print(f"after row {step.number}: {step.result.size:,} members, {len(step.result.G)} in G")


def rectangles() -> None:
    learner = CandidateElimination(Rectangles(x=range(11), y=range(11)))
    learner.learn_all((point, "+") for point in [(4, 4), (5, 3), (6, 5)])
    learner.learn_all((point, "-") for point in [(1, 3), (2, 6), (5, 1), (5, 8), (9, 4)])
    print(f"\n2.4  Rectangles\n{learner.version_space}")
    query = learner.version_space.best_query()
    print(f"A best query is {query}: {learner.version_space.votes(query or ())}")


def no_bias() -> None:
    attributes = Attributes({name: ENJOYSPORT[name] for name in ("Sky", "AirTemp", "Humidity")})
    examples = {instance[:3]: label for instance, label in ENJOYSPORT_EXAMPLES}
    version_space = ListThenEliminate(AllSubsets(attributes)).learn_all(examples.items()).version_space
    splits = {version_space.votes(x) for x in attributes.instances() if x not in examples}
    print(f"\n2.8  With all subsets over three attributes, the votes on every unseen instance: {splits}")


def examples_until_find_s_is_right(rng: random.Random) -> int:
    target, learner = Conjunction("Sunny", "Warm", "?", "?", "?", "?"), FindS(SPACE)
    while learner.hypothesis != target:
        instance = tuple(rng.choice(values) for values in ENJOYSPORT.values())
        learner.learn(instance, target.covers(instance))
    return len(learner.examples)


def main(trials: int = 2000, seed: int = 0) -> None:
    """`trials` is the number of random runs in exercise 2.10."""
    for exercise in (
        the_running_example,
        one_more_attribute,
        the_rows_reversed,
        disjunctions,
        rectangles,
        no_bias,
    ):
        exercise()
    rng = random.Random(seed)
    counts = [examples_until_find_s_is_right(rng) for _ in range(trials)]
    error = statistics.pstdev(counts) / trials**0.5
    print(f"\n2.10  Find-S needs {statistics.mean(counts):.1f} ± {error:.1f} random examples on average")


if __name__ == "__main__":
    running.run(main)
