"""The measures of performance by their names in the tables, with the words that suit each one's task."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    guessing: str  # how a model reaches the chance level
    group: str  # a heading for one of the tables' classes
    explained: str  # the test samples on which findings rest
    fixed_chance: float | None = None
    test: str = "limma's moderated t"
    fold_change: str = ""

    def chance(self, n_classes: int) -> float:
        return 1 / n_classes if self.fixed_chance is None else self.fixed_chance

    @property
    def of_classes(self) -> bool:
        return self.fixed_chance is None


_BOTH_HIGH = "test samples that were high in both prediction and outcome"
METRICS = {
    "balanced_accuracy": Metric(
        "balanced accuracy", "Guessing among the classes", "{}", "correctly classified test samples"
    ),
    "r2": Metric(
        "R squared",
        "Predicting the mean for everyone",
        "A {} value",
        _BOTH_HIGH,
        0.0,
        fold_change="The fold change is per unit of the outcome.",
    ),
    "c_index": Metric(
        "Harrell's C",
        "Ranking patients at random",
        "A {} risk",
        _BOTH_HIGH,
        0.5,
        "the z of Cox's score test",
        "The fold change compares a patient who had the event with one who, followed as long, did not.",
    ),
}


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
