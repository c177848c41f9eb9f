"""The measures of performance by their names in the tables, with the words that suit each one's task."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    guessing: str  # how a model reaches the chance level
    loss: str
    explained: str  # the test samples on which findings rest
    group: str = "{}"  # a heading for one of the tables' classes
    sides: tuple[str, ...] = ()  # the samples whose outcome is high, and the others
    fixed_chance: float | None = None
    test: str = "limma's moderated t"
    fold_change: str = ""

    def chance(self, n_classes: int) -> float:
        return 1 / n_classes if self.fixed_chance is None else self.fixed_chance

    @property
    def of_classes(self) -> bool:
        return self.fixed_chance is None


METRICS = {
    "balanced_accuracy": Metric(
        "balanced accuracy", "Guessing", "cross-entropy", "samples that were classified correctly"
    ),
    "r2": Metric(
        "R squared",
        "Predicting the mean for everyone",
        "squared error",
        "samples whose value was above expectation, and that the genes also placed above it",
        "A higher value",
        ("above expectation", "below"),
        0.0,
        fold_change="The fold change is per unit of the outcome.",
    ),
    "c_index": Metric(
        "Harrell's C",
        "Ranking patients at random",
        "Cox's negative log partial likelihood",
        "samples with an early event (one that came sooner than expected) whose genes raised their predicted risk",
        "A higher risk",
        ("early event", "no early event"),
        0.5,
        "the z of Cox's score test",
        "The fold change compares a patient who had the event with one who, followed as long, did not.",
    ),
}


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
