"""A class's section of the report, with its figures, by each ranking."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gxai.evidence.multiplicity import LEVEL
from gxai.io.files import file_names
from gxai.report import expression_figures
from gxai.report.account import Account
from gxai.report.evidence_figures import expression_of, volcano
from gxai.report.finding_figures import concepts
from gxai.report.findings import Findings
from gxai.report.network_figures import module, prototype
from gxai.report.page import ARROWS_KEY, Drawn, Figures
from gxai.report.results import of_class

# These keep the page under 10 MB, however many classes and methods a run has.
_MOST_ROWS, _MOST_DRAWN, _MOST_CONCEPT_FIGURES = 8_000, 24, 40
_N_ROWS, _N_MODULES, _N_MODULE_GENES, _N_RANGES, _N_IN_HEATMAP = 50, 3, 25, 8, 30
_Z = "in standard deviations from each gene's mean (z), with a column for each of the {:,} samples"


def sections(account: Account, figures: Figures) -> list[dict[str, Any]]:
    """Rankings get their figures in turn, while there is room."""
    names, rankings = list(account.classes), account.rankings
    stems = file_names(sorted(names))
    n_rows = max(5, min(_N_ROWS, _MOST_ROWS // (3 * len(names) * len(rankings))))
    meanings = account.table("comparisons").set_index("class")["meaning"]
    drawn_concepts = _concepts(account, stems, figures)
    found = []
    for at, name in enumerate(names):
        views = []
        for turn, ranking in enumerate(rankings):
            findings = account.findings(name, ranking)
            stem = f"{stems[name]}.{ranking.model}-{ranking.method}" if turn else stems[name]
            has_room = turn * len(names) + at < _MOST_DRAWN and len(findings.genes)
            drawn = _Drawing(account, findings, stem, figures).all() if has_room else {}
            views.append({"found": findings, "figures": drawn, "n_rows": n_rows})
        found.append(
            {
                "title": account.classes[name],
                "meaning": meanings.get(name),
                "views": views,
                "concepts": drawn_concepts.get(name, []),
            }
        )
    return found


class _Drawing:
    def __init__(self, account: Account, found: Findings, stem: str, figures: Figures) -> None:
        self.account, self.found, self._stem, self._figures = account, found, stem, figures

    def _add(self, kind: str, what: str, draw: Callable[[], Axes | Figure], key: str) -> Drawn:
        title = f"{self.account.classes[self.found.name]}: {what}, by {self.found.ranking.title}"
        return self._figures.add(f"{kind}-{self._stem}", title, draw, key)

    def all(self) -> dict[str, Any]:
        found = self.found
        if found.ranking.has_model and found.ranking.model in self.account.doubted:
            return {}
        drawn = self._of_a_model() if found.ranking.has_model else self._of_expression()
        # The main figure has a model's first module, so only the ranking that leads draws more.
        shown = found.modules[:_N_MODULES] if self._leads else []
        if shown and found.ranking.has_model and len(shown[0]["genes"]) <= expression_figures.N_PANEL_NODES:
            shown = shown[1:]
        return drawn | {"modules": {each["module"]: self._module(each) for each in shown}}

    @property
    def _leads(self) -> bool:
        return self.found.ranking == self.account.rankings[0]

    @property
    def _lines(self) -> str:
        weighted = self.found.ranking.has_model and self.account.links_hold
        return "A line is a link of the graph" + (
            ", and is wider the more the model relies on it."
            if weighted
            else ", and says no more than its two genes do."
        )

    def _module(self, listed: dict[str, Any]) -> Drawn:
        number, found = listed["module"], self.found
        draw = partial(
            module, self.account, found.name, number=number, top=_N_MODULE_GENES, **found.ranking._asdict()
        )
        key = f"Up to {_N_MODULE_GENES} of its best genes. {ARROWS_KEY} {self._lines}"
        return self._add(f"module-{number}", f"module {number}", draw, key)

    def _of_expression(self) -> dict[str, Any]:
        genes, drawn = self.found.genes, []
        if genes["p"].notna().any():
            key = f"Each point is a gene. Those in colour have q < {LEVEL}: orange is up, and blue down."
            drawn.append(self._add("volcano", "all genes", partial(volcano, genes), key))
        if len(rows := self.account.table("expression")):
            values = expression_of(rows)
            best = [gene for gene in genes["gene"].head(_N_IN_HEATMAP) if gene in values]
            key = f"Expression {_Z.format(len(values))}."
            drawn.append(
                self._add(
                    "heatmap",
                    "the genes with the largest t",
                    partial(expression_figures.heatmap_of, values[best], None),
                    key,
                )
            )
        return {"first": drawn}

    def _of_a_model(self) -> dict[str, Any]:
        account, found, (model, method) = self.account, self.found, self.found.ranking
        drawn: dict[str, Any] = {}
        adjusted = " The covariates' effects are removed." if account.options["adjust"] else ""
        sides = " An early event is one that came sooner than expected." if account.is_survival else ""
        if genes := expression_figures.shown_genes(found, _N_RANGES):
            passed = f", at q < {LEVEL}" if found.is_tested else ", not tested against chance"
            panels = [f"The best genes of the first module. {self._lines}"] if found.modules else []
            if len(found.pathways):
                panels.append(
                    f"The pathways whose genes differ most, at q < {LEVEL} and one of each family. The score is how far their genes' |t| exceed the others'."
                )
            panels.append(
                f"The genes that the model relies on most{passed}, {_Z.format(len(account.observed))}.{adjusted}{sides}"
            )
            key = " ".join(f"({letter}) {text}" for letter, text in zip("abc", panels, strict=False))
            main = partial(expression_figures.main_figure, account, found.name, model=model, method=method)
            drawn["first"] = [self._add("main", "the main findings", main, key)]
        if genes and self._leads:
            values = partial(expression_figures.values_by_class, account, found.name, rows=genes)
            key = f"The median of all of a group's samples, and the range of the middle 90%.{adjusted}{sides}"
            drawn["values"] = self._add("values", "the best genes' expression", values, key)
        if account.links_hold and len(found.held_links(True)):
            draw = partial(prototype, account, found.name, model=model, method=method)
            drawn["links"] = self._add("prototype", "the best links", draw, f"{ARROWS_KEY} {self._lines}")
        return drawn


def _concepts(account: Account, stems: dict[str, str], figures: Figures) -> dict[str, list[Drawn]]:
    found: dict[str, list[Drawn]] = {name: [] for name in stems}
    key = "Patterns that recur in the model's hidden layer, each named after its best pathway. They are descriptions, and have no q."
    if account.has("concepts"):
        for name in stems:
            banks = of_class(account.table("concepts"), name)[
                ["model", "method", "dictionary"]
            ].drop_duplicates()
            for bank in banks.head(max(1, _MOST_CONCEPT_FIGURES // len(stems))).to_dict("records"):
                title = "{}: concepts of the {model} model, by {method} with {dictionary}".format(
                    account.classes[name], **bank
                )
                found[name].append(
                    figures.add(
                        "-".join(["concepts", *bank.values(), stems[name]]),
                        title,
                        partial(concepts, account, name, **bank),
                        key,
                    )
                )
    return found
