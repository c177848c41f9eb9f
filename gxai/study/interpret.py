"""`gxai interpret`: from another tool's results to pathways, regulators and modules."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from gxai.analysis.interpretation import interpreted
from gxai.analysis.settings import NO_MODEL, Settings
from gxai.core.messages import recording, warn
from gxai.io.files import write_json
from gxai.io.priors.gene_map import GeneMap, GeneMapLike, alias_table
from gxai.io.priors.regulators import RegulatorsLike
from gxai.io.priors.sources import GeneSetsLike, NetworkLike
from gxai.io.results.table import read_results
from gxai.io.text.lines import by_role
from gxai.store.draft import creating
from gxai.store.manifest import RESULTS, new_manifest
from gxai.study.knowledge import read_knowledge
from gxai.study.reporting import write_report
from gxai.study.run import Run, load


def interpret(
    results: str | PathLike[str] | pd.DataFrame | pd.Series,
    out: str | PathLike[str],
    *,
    gene_map: GeneMapLike | None = None,
    layer: str | None = None,
    gene_sets: GeneSetsLike | Sequence[GeneSetsLike] | None = None,
    network: NetworkLike | Sequence[NetworkLike] | None = None,
    min_score: float | None = None,
    id_map: GeneMapLike | None = None,
    pathways: GeneSetsLike | Sequence[GeneSetsLike] | None = None,
    regulators: RegulatorsLike | Sequence[RegulatorsLike] | None = None,
    min_set_size: int | None = None,
    max_set_size: int | None = None,
    seed: int = 0,
    report: bool = True,
    force: bool = False,
) -> Run:
    """Find the pathways, regulators and modules in a table of results, and save the run. This is `gxai interpret`.

    `gxai.read` explains `gene_map`. `gxai.analyse` explains `gene_sets`, `network`, `min_score`, `id_map`, `pathways`,
    `regulators`, `min_set_size`, `max_set_size`, `seed`, `report` and `force`.

    Args:
        results: all tested genes, as DESeq2, limma, edgeR, PyDESeq2 or scanpy give them; a .rnk file; or a Series of signed scores.
        out: the run folder to write.
        layer: a workbook's sheet.

    Examples:
        >>> results = run.table("differences").query("`class` == 'case'")[["gene", "log2_fold_change", "t", "p"]]
        >>> found = gxai.interpret(results, "interpreted", gene_sets=cohort.groups, report=False).table("enrichment")
    """
    priors = {"gene_sets": gene_sets, "network": network, "pathways": pathways, "regulators": regulators}
    settings = Settings.of(
        [NO_MODEL], None, min_score=min_score, min_set_size=min_set_size, max_set_size=max_set_size, seed=seed
    )
    with creating(Path(out), force=force) as draft:
        files = by_role({"results": results, "gene_map": gene_map, "id_map": id_map} | priors)
        draft.spare(files.values())
        with recording() as messages:
            maps, ids = None if gene_map is None else GeneMap.of(gene_map), GeneMap.of(id_map)
            table, symbols = read_results(results, maps, layer)
            genes = pd.Index(table["gene"].unique())
            knowledge = read_knowledge(
                genes, symbols, settings, gene_sets, network, pathways, regulators, ids
            )
            aliases = alias_table(genes, symbols, [*(maps.synonyms if maps else ()), *ids.synonyms])
            if all(each is None for each in knowledge):
                warn(
                    "With no prior knowledge, there is only the table itself to show.",
                    advice="Give --pathways, --gene-sets, --network or --regulators.",
                )
            tables = interpreted(table, knowledge, settings) | {"aliases": aliases}
        if knowledge.pathways:
            write_json(draft.path("data/pathways.json"), dict(knowledge.pathways))
        draft.save_tables(tables, settings, new_manifest(files, messages, RESULTS))
        if report:
            write_report(draft)
    return load(out)
