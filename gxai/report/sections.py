"""A class's section of the report, with its figures, by each ranking."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gxai.evidence.multiplicity import LEVEL
from gxai.io.files import file_names
from gxai.report import words
from gxai.report.account import Account
from gxai.report.evidence_figures import expression_of, volcano
from gxai.report.expression_figures import heatmap_of, main_figure, shown_genes, values_by_class
from gxai.report.finding_figures import concepts
from gxai.report.findings import Findings
from gxai.report.network_figures import module_parts, network_svg, prototype_parts
from gxai.report.page import ARROWS_KEY, Drawn, Figures
from gxai.report.results import of_class
from gxai.tasks.metrics import sentence_case

# These keep the page under 10 MB, however many classes and methods a run has.
_MOST_ROWS, _MOST_DRAWN, _MOST_CONCEPT_FIGURES = 8_000, 40, 40
_N_ROWS, _N_MODULES, _N_MODULE_GENES, _N_RANGES, _N_IN_HEATMAP = 50, 3, 25, 8, 30
_N_PROTOTYPE_EDGES, _MOST_NAMED, _MOST_MAIN = 25, 30, 8
_Z = "in standard deviations from each gene's mean (z), with a column for each of the {:,} samples"


def sections(account: Account, figures: Figures) -> list[dict[str, Any]]:
    """Rankings get their figures in turn, while there is room."""
    names, rankings = list(account.classes), account.rankings
    stems = file_names(sorted({*names, *account.table("classes")["class"]}))
    n_rows = max(5, min(_N_ROWS, _MOST_ROWS // (3 * len(names) * len(rankings))))
    found = []
    for at, (name, title) in enumerate(account.classes.items()):
        views, meaning = [], words.meaning(account, name)
        for turn, ranking in enumerate(rankings):
            findings = account.findings(name, ranking)
            has_room = turn * len(names) + at < _MOST_DRAWN and len(findings.genes)
            drawn = _Drawing(account, findings, stems, figures).all() if has_room else {}
            views.append({"found": findings, "figures": drawn, "n_rows": n_rows})
        banks = list(_concepts(account, name, stems[name], figures)) if account.has("concepts") else []
        found.append({"title": title, "meaning": meaning, "views": views, "concepts": banks})
    return found


class _Drawing:
    def __init__(self, account: Account, found: Findings, stems: dict[str, str], figures: Figures) -> None:
        self.account, self.found, self._stems, self._figures = account, found, stems, figures
        self._leads = found.ranking == account.rankings[0]

    def _add(
        self, kind: str, what: str, draw: Callable[[], Axes | Figure | str], key: str, name: str | None = None
    ) -> Drawn:
        title = f"{self.account.classes[self.found.name]}: {what}, by {self.found.ranking.title}"
        suffix = "" if self._leads else ".{}-{}".format(*self.found.ranking)
        return self._figures.add(f"{kind}-{self._stems[name or self.found.name]}{suffix}", title, draw, key)

    def all(self) -> dict[str, Any]:
        if self.found.ranking.model in self.account.doubted:
            return {}
        drawn = self._of_a_model() if self.found.ranking.has_model else self._of_expression()
        numbers = [each["module"] for each in self.found.modules[:_N_MODULES]]
        return drawn | {"modules": {number: self._module(number) for number in numbers}}

    @property
    def _lines(self) -> str:
        if self.found.ranking.has_model and self.account.links_hold:
            return "A line is a link of the graph, and is wider the more the model relies on it."
        return "A line is a link of the graph, and says no more than its two genes do."

    def _module(self, number: int) -> Drawn:
        name, ranking = self.found.name, self.found.ranking
        parts = partial(module_parts, self.account, name, number, *ranking, _N_MODULE_GENES)
        key = f"Up to {_N_MODULE_GENES} of its best genes. {ARROWS_KEY} {self._lines}"
        return self._add(f"module-{number}", f"module {number}", lambda: network_svg(parts()), key)

    def _prototype(self, name: str) -> Drawn:
        def draw() -> str:
            parts = prototype_parts(self.account, name, *self.found.ranking, 0, _N_PROTOTYPE_EDGES)
            if not self.account.links_hold:
                parts = parts._replace(edges=parts.edges.drop(columns="strength"))
            return network_svg(parts)

        what = f"the prototype of {name}" if self.account.of_classes else "the prototype"
        key = f"The genes that its samples' explanations have in common, with the {_N_PROTOTYPE_EDGES} links that join the best. {ARROWS_KEY} {self._lines}"
        return self._add("prototype", what, draw, key, name)

    def _of_expression(self) -> dict[str, Any]:
        account, found, drawn = self.account, self.found, []
        genes, (effect, name) = found.genes, next(iter(found.effects.items()))
        if genes["p"].notna().any() and genes[effect].notna().any():
            compared = account.classes[found.name]
            if not (account.is_cohort or account.observed.empty):
                compared = sentence_case(account.meanings[found.name])
            key = f"Each point is a gene. Those in colour have q < {LEVEL}: orange is up, and blue down. {words.directions(account, found)}"
            draw: Callable = partial(volcano, genes, effect, name, compared)
            drawn.append(self._add("volcano", "all genes", draw, key))
        if len(rows := account.table("expression")):
            values = expression_of(rows)
            best = [gene for gene in genes["gene"].head(_N_IN_HEATMAP) if gene in values]
            draw = partial(heatmap_of, values[best], None, is_named=len(values) <= _MOST_NAMED)
            key = f"Expression {_Z.format(len(values))}."
            drawn.append(self._add("heatmap", "the genes with the largest t", draw, key))
        return {"first": drawn}

    def _of_a_model(self) -> dict[str, Any]:
        account, found, (model, method) = self.account, self.found, self.found.ranking
        drawn: dict[str, Any] = {}
        remarks = " The covariates' effects are removed." if account.options["adjust"] else ""
        if account.is_survival:
            remarks += " An early event is one that came sooner than expected."
        has_room = self._leads or len(account.classes) * len(account.rankings) <= _MOST_MAIN
        if has_room and shown_genes(found, 1):
            passed = f", at q < {LEVEL}" if found.is_tested else ", not tested against chance"
            panels = [f"The best genes of the first module. {self._lines}"] if found.modules else []
            if len(found.pathways):
                panels.append(
                    f"The pathways whose genes differ most, at q < {LEVEL} and one of each family. The score is how far their genes' |t| exceed the others'."
                )
            panels.append(
                f"The genes that the model relies on most{passed}, {_Z.format(len(account.observed))}.{remarks}"
            )
            key = " ".join(f"({letter}) {text}" for letter, text in zip("abc", panels, strict=False))
            main = partial(main_figure, account, found.name, model=model, method=method)
            drawn["first"] = [self._add("main", "the main findings", main, key)]
        if self._leads and (genes := shown_genes(found, _N_RANGES)):
            values = partial(values_by_class, account, found.name, rows=genes)
            key = f"The median of all of a group's samples, and the range of the middle 90%.{remarks}"
            drawn["values"] = self._add("values", "the best genes' expression", values, key)
        # Two classes share one section.
        linked = account.by_ranking("edges").classes(found.ranking)
        names = [name for name in linked if name == found.name or len(account.classes) == 1]
        return drawn | {"prototypes": list(map(self._prototype, names))}


def _concepts(account: Account, name: str, stem: str, figures: Figures) -> Iterator[Drawn]:
    key = "Patterns that recur in the model's hidden layer, each named after its best pathway."
    key += f" They are descriptions, and have no q. {ARROWS_KEY}"
    banks = of_class(account.table("concepts"), name)[["model", "method", "dictionary"]].drop_duplicates()
    for bank in banks.head(max(1, _MOST_CONCEPT_FIGURES // len(account.classes))).to_dict("records"):
        what = "concepts of the {model} model, by {method} with {dictionary}".format(**bank)
        file, draw = "-".join(["concepts", *bank.values(), stem]), partial(concepts, account, name, **bank)
        yield figures.add(file, f"{account.classes[name]}: {what}", draw, key)
