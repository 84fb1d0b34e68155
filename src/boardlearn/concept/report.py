"""Everything that is learned from a table of examples, as text and as JSON."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from boardlearn.concept.conjunctions import Conjunction, Conjunctions
from boardlearn.concept.examples import Example, Instance, bracketed
from boardlearn.concept.learners import CandidateElimination, FindS
from boardlearn.concept.spaces import LimitError
from boardlearn.concept.version_spaces import Votes, describe
from boardlearn.display import columns
from boardlearn.tables.table import listed

Answer = TypeVar("Answer")
VERDICTS = {True: "yes", False: "no", None: "unsure"}


class Report:
    """`rows` has each example's row in its file, and `new` the instances to classify."""

    def __init__(
        self,
        space: Conjunctions,
        examples: Sequence[Example],
        target: str,
        rows: Sequence[int],
        new: Sequence[Instance],
        steps: int,
    ) -> None:
        self.space, self.target, self.rows = space, target, rows
        self.limits: list[str] = []  # why an answer is missing
        self.learner = CandidateElimination(space).learn_all(examples)
        self.find_s = FindS(space).learn_all(example for example in examples if example.positive).hypothesis
        self.version_space = version_space = self.learner.version_space

        last = self.learner.collapsed_at or len(examples)
        self.traced = sorted({*range(1, min(steps, last) + 1), *self.learner.generalized_at, last})
        self.G = self._within_limits(lambda: version_space.G)
        self.size = self._within_limits(lambda: version_space.size)
        self.votes: list[tuple[Instance, Votes]] = []
        self.query = None
        if self.size is not None:
            self.votes = self._within_limits(lambda: [(x, version_space.votes(x)) for x in new]) or []
            with suppress(LimitError):  # nobody asked for it, so it is no cause to fail
                self.query = version_space.best_query()

    def _within_limits(self, answer: Callable[[], Answer]) -> Answer | None:
        try:
            return answer()
        except LimitError as error:
            self.limits.append(str(error))
            return None

    def _unseen(self, instance: Instance) -> list[str]:
        pairs = zip(self.space.attributes.items(), instance, strict=True)
        return [f"{name} = {value}" for (name, values), value in pairs if value not in values]

    def as_json(self) -> dict[str, object]:
        trace = []
        for step in map(self.learner.step, self.traced):
            general, size = step.result.glance()
            trace.append(
                {"example": step.number, "S": _lists(step.result.S), "G": _lists(general), "size": size}
            )
        return {
            "target": self.target,
            "attributes": list(self.space.attributes),
            "values": dict(self.space.attributes),
            "examples": len(self.learner.examples),
            "trace": trace,
            "find_s": self.find_s.constraints,
            "S": _lists(self.version_space.S),
            "G": _lists(self.G),
            "size": self.size,
            "collapsed_at": self.learner.collapsed_at,
            "conflicts_with": self.learner.conflict(),
            "best_query": self.query,
            "classified": [
                {"instance": x, **votes._asdict(), "verdict": votes.verdict, "unseen": self._unseen(x)}
                for x, votes in self.votes
            ],
        }

    def __str__(self) -> str:
        parts = [self._problem(), *self._trace(), self._answer(), self._classified()]
        return "\n\n".join(filter(None, parts))

    def _problem(self) -> str:
        attributes, examples = self.space.attributes, self.learner.examples
        positives = sum(example.positive for example in examples)
        lines = [
            f"Learning {self.target} from {positives:,} positive and {len(examples) - positives:,} negative:",
            columns(((name, listed(values)) for name, values in attributes.items()), "<<"),
            f"Instances: {attributes.instance_count:,}. Distinct hypotheses: {self.space.size:,}.",
        ]
        return "\n".join(lines)

    def _trace(self) -> Iterable[str]:
        for previous, number in zip([0, *self.traced], self.traced, strict=False):
            if skipped := number - previous - 1:
                yield f"({skipped:,} more, in which S does not move. --steps traces more.)"
            yield str(self.learner.step(number))

    def _answer(self) -> str:
        if self.learner.collapsed_at:
            return self._collapse(self.learner.collapsed_at)
        lines = [f"Find-S gives {self.find_s}", "The version space:"]
        lines.append(describe(self.version_space.S, self.G, self.size))
        if self.query:
            yes, no = self.version_space.votes(self.query)
            lines.append(
                f"The best query is {bracketed(self.query)}: it splits the members {yes:,} to {no:,}."
            )
        return "\n".join(lines)

    def _collapse(self, last: int) -> str:
        numbers = [*self.learner.conflict(), last]
        examples = [self.learner.examples[number - 1] for number in numbers]
        if len({example.instance for example in examples}) == 1:
            meaning = [
                "They have the same values and opposite labels, so no hypothesis of any kind fits them.",
                "Either a label is wrong, or the concept depends on an attribute that the table lacks.",
            ]
        else:
            tightest = FindS(self.space).learn_all(examples).hypothesis
            meaning = [
                f"The most specific conjunction that covers these positives is {tightest},",
                "and it covers the negative too. Either an example is wrong, or the concept is not a",
                "conjunction of these attributes and needs a richer hypothesis space.",
            ]
        return "\n".join(
            [
                f"No conjunction fits: the version space collapses at example {last}. These conflict:",
                *(f"  {n}. {x}  (row {self.rows[n - 1]})" for n, x in zip(numbers, examples, strict=True)),
                *meaning,
                f"Find-S, which ignores negative examples, gives {self.find_s}",
            ]
        )

    def _classified(self) -> str:
        if not self.votes:
            return ""
        if not self.size:
            return "No hypothesis is left to classify the new instances."
        width = max(len(f"{self.size:,}"), len("against"))
        lines = [f"verdict  {'for':>{width}}  {'against':>{width}}  instance"]
        for instance, votes in self.votes:
            unseen = self._unseen(instance)
            note = f"  (never seen: {', '.join(unseen)})" if unseen else ""
            counts = f"{votes.yes:{width},}  {votes.no:{width},}"
            lines.append(f"{VERDICTS[votes.verdict]:7}  {counts}  {bracketed(instance)}{note}")
        return "\n".join(lines)


def _lists(boundary: Iterable[Conjunction] | None) -> list[tuple[str, ...]] | None:
    return None if boundary is None else [hypothesis.constraints for hypothesis in boundary]
