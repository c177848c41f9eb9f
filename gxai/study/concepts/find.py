"""Finding, ranking and measuring the concepts of one trained model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.concepts.bank import Bank
from gxai.concepts.discovery import Search
from gxai.concepts.fitting import fit_dictionary
from gxai.concepts.importance import importance, random_orders, removal_gap
from gxai.concepts.layers import Split, layer_names
from gxai.concepts.quality import fit_quality, stability
from gxai.concepts.recursion import subconcepts
from gxai.core.gene_sets import GeneSets
from gxai.core.messages import note, track, warn
from gxai.core.seeds import generator
from gxai.probes.pathway_units import PathwayUnits
from gxai.study.concepts.banks import context_of
from gxai.study.concepts.describe import Describer
from gxai.study.findings import Tables
from gxai.study.trained import Trained

_MOST_SAMPLES_RANKED = 200


def find_concepts(
    trained: Trained, search: Search, segments: GeneSets | None, tables: Tables
) -> dict[int, Bank]:
    """Fit on training samples; rank, describe and measure on correctly classified test samples.

    Each fold has hidden units of its own, so only the first fold's model is used.
    """
    study, model, banks = trained.study, trained.classifiers[0], {}
    everything, training = model.preprocess(study.data.frame), trained.folds != 0
    explained, pathways = trained.explained & ~training, PathwayUnits(study.pathways, model.genes_)
    split = Split.at(model.network_, len(model.genes_), search.layer)
    kept = None if search.crops else _accuracy_kept(trained, search, split, everything)
    for target, label in enumerate(track(study.classes, f"Finding the {trained.name} model's concepts")):
        inside = (study.labels == label).to_numpy()
        if not (inside & explained).any():
            warn(
                f"Class {label!r} has no concepts: the {trained.name} model used got none of its test samples right."
            )
            continue
        context = context_of(model, search, segments, target, study.settings.reference)
        fitted_on, tested = everything[inside & training], everything[inside & explained]
        rows = search.rows(context, fitted_on)
        bank, importances, gaps = _ranked(search.bank(context, rows), tested, target, search.seed)
        if len(bank.concepts) < search.n_concepts:
            note(
                f"Class {label!r} has {len(bank.concepts)} concepts: its samples, or its foreground, allow no more."
            )
        other = search.again(context, rows)
        quality = fit_quality(bank.dictionary, search.rows(context, tested)) | gaps
        quality["stability"] = stability(bank.values(tested), other.values(tested))
        keys = {
            "model": trained.name,
            "method": search.method,
            "dictionary": search.dictionary,
            "class": label,
        }
        tables["concept_quality"].append(
            pd.DataFrame([keys | quality | ({} if kept is None else {"accuracy_kept": kept})])
        )

        x, samples = everything[inside], study.labels.index[inside]
        describer = Describer(
            tables, keys, samples, x, explained[inside], context.baseline, model.genes_, pathways, search.seed
        )
        for at, values in enumerate(bank.values(x).T):
            describer.add(str(at + 1), importances[at], values, partial(bank.localise, concept=at))
            if search.n_subconcepts:
                _add_subconcepts(describer, bank, at, fitted_on, _earlier(trained, search.layer), search)
        banks[target] = bank
    return banks


def _ranked(bank: Bank, x: Tensor, target: int, seed: int) -> tuple[Bank, np.ndarray, dict[str, float]]:
    """The bank with its most important concept first, the importances, and the gaps that test them."""
    random, n_concepts = generator(seed, "concepts"), len(bank.concepts)
    samples = [bank.masked(row) for row in x[random.permutation(len(x))[:_MOST_SAMPLES_RANKED]]]
    local = np.stack([importance(masked, n_concepts, target, seed) for masked in samples])
    order = np.argsort(-local.mean(axis=0), kind="stable")

    def gap(orders: Callable[[np.ndarray], np.ndarray]) -> float:
        return float(
            np.mean([removal_gap(m, orders(own), target) for m, own in zip(samples, local, strict=True)])
        )

    gaps = {
        "pgi": gap(lambda own: np.argsort(-own, kind="stable")[None]),
        "global_pgi": gap(lambda _: order[None]),
        "pgr": gap(lambda _: random_orders(n_concepts, random)),
        "accuracy_kept": float(
            np.mean([masked(np.ones((1, n_concepts))).argmax() == target for masked in samples])
        ),
    }
    return replace(bank, concepts=bank.concepts[order]), local.mean(axis=0)[order], gaps


def _accuracy_kept(trained: Trained, search: Search, split: Split, x: Tensor) -> float:
    """By one dictionary for all classes, since a class's own would turn any sample into one of that class."""
    labels, tested, rows = trained.study.labels, trained.folds == 0, split.activations(x)
    count = min(search.n_concepts * labels.nunique(), *rows[~tested].shape)
    dictionary = fit_dictionary(search.dictionary, rows[~tested], count, seed=search.seed)
    codes = torch.from_numpy(pd.Index(trained.study.classes).get_indexer(labels[tested]))
    before, after = (
        pd.Series(split.logits(each).argmax(dim=1) == codes).groupby(codes.numpy()).mean().mean()
        for each in (rows[tested], dictionary.decode(dictionary.encode(rows[tested])))
    )
    return float(after / before) if before else np.nan


def _earlier(trained: Trained, layer: str) -> Split | None:
    model = trained.classifiers[0]
    names = layer_names(model.network_)
    return (
        Split.at(model.network_, len(model.genes_), names[names.index(layer) - 1])
        if names.index(layer) > 1
        else None
    )


def _add_subconcepts(
    describer: Describer, bank: Bank, concept: int, x: Tensor, earlier: Split | None, search: Search
) -> None:
    found = subconcepts(bank, concept, x, earlier, search.n_subconcepts or 1, search.seed)
    if found is None:
        note(f"Concept {concept + 1} of class {describer.keys['class']!r} has too few samples to be split.")
        return
    for at, values in enumerate(found.values(describer.x).T):
        describer.add(f"{concept + 1}.{at + 1}", np.nan, values, partial(found.localise, concept=at))
