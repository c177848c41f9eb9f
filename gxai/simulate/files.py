"""A simulation as files."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.gene_sets import GeneSets
from gxai.io.dataset import read
from gxai.io.files import WRITTEN, fingerprint, replacing, still_as_written, write_h5ad, write_json
from gxai.io.priors.sources import as_gene_sets, as_network
from gxai.io.priors.truth import read_truth, write_truth
from gxai.simulate.simulation import Simulation

FILES = ("expression.h5ad", "samples.tsv", "groups.gmt", "network.tsv", "truth.json")
_ROLES = {
    "label_column": "class",
    "outcome_column": "value",
    "time_column": "time",
    "event_column": "event",
    "group_column": "patient",
}


def check_free(folder: Path, inputs: Collection[Path], *, force: bool) -> None:
    """Refuse to write over files that may be someone's data."""
    taken, given = [name for name in FILES if (folder / name).exists()], {each.resolve() for each in inputs}
    own = still_as_written(folder)
    if precious := [name for name in taken if name not in own or (folder / name).resolve() in given]:
        raise InputError(
            f"{folder} already holds {some(precious)}. Even --force replaces no input, and no file that is "
            "not as a simulation wrote it. Choose another --out."
        )
    if taken and not force:
        raise InputError(f"{folder} already holds {some(taken)}. Choose another --out, or add --force.")


def write_simulation(simulation: Simulation, folder: Path) -> list[str]:
    """Gives the files' names. Prior knowledge that the simulation lacks has no file."""
    import anndata

    data, frame = simulation.data, simulation.data.frame
    labels = None if data.labels is None else data.labels.rename("class")
    known = pd.concat([labels, data.outcome, data.covariates], axis=1)
    samples = known.copy() if labels is None else known.assign(subclass=pd.Series(simulation.truth.samples))
    if data.groups is not None:
        samples["patient"] = data.groups
    with replacing(folder / "expression.h5ad") as path:
        write_h5ad(path, anndata.AnnData(frame.to_numpy(), obs=known, var=pd.DataFrame(index=frame.columns)))
    sets, network = simulation.groups, simulation.network
    texts = {
        "samples.tsv": samples.to_csv(sep="\t", index_label="sample", lineterminator="\n"),
        "groups.gmt": "".join("\t".join([name, "simulated", *genes]) + "\n" for name, genes in sets.items()),
        "network.tsv": network.to_csv(sep="\t", index=False, lineterminator="\n") if len(network) else "",
    }
    for name, text in texts.items():
        if text:
            with replacing(folder / name) as path:
                path.write_text(text, encoding="utf-8")
        else:
            (folder / name).unlink(missing_ok=True)
    write_truth(folder / "truth.json", simulation.truth)
    written = {name: fingerprint(folder / name)["sha256"] for name in FILES if (folder / name).exists()}
    write_json(folder / WRITTEN, written)
    return list(written)


def read_simulation(folder: Path) -> Simulation:
    expression, samples, groups, network, truth = (folder / name for name in FILES)
    if lacking := [each.name for each in (expression, samples, truth) if not each.is_file()]:
        raise InputError(
            f"{folder} has no {some(lacking)}. Give a preset's name, or a folder that `gxai simulate` wrote."
        )
    known = pd.read_csv(samples, sep="\t", nrows=0).columns
    columns: dict[str, Any] = {role: name for role, name in _ROLES.items() if name in known}
    return Simulation(
        read(expression, labels=samples, **columns),
        as_gene_sets(groups) if groups.exists() else GeneSets({}),
        as_network(network) if network.exists() else pd.DataFrame(columns=["source", "target"]),
        read_truth(truth),
    )
