import numpy as np
import pytest

import gxai


@pytest.fixture(scope="module")
def linear(fitted):
    """A linear model, a sample, two overlapping sets and each gene's exact contribution."""
    model, frame = fitted["linear"][0], fitted["linear"][1][-1:]
    sets = {"a": model.genes_[:10], "b": model.genes_[6:20]}
    return model, frame, sets, gxai.explain(model, frame, output="log-odds").genes.to_numpy()[0]


def test_occlusion_removes_a_whole_pathway_and_shapley_values_share_genes(linear):
    model, frame, sets, exact = linear
    whole, shared = (
        gxai.explain(model, frame, m, pathways=sets, unit="pathway") for m in ("occlusion", "kernelshap")
    )
    sums = np.array([exact[:10].sum(), exact[6:20].sum()])
    assert whole.pathways.to_numpy()[0] == pytest.approx(sums, abs=1e-4)
    assert shared.pathways.to_numpy()[0] == pytest.approx(sums - exact[6:10].sum() / 2, abs=1e-4)
    assert shared.genes.sum(axis=1).item() == pytest.approx(exact[:20].sum(), abs=1e-4)
    assert shared.options["unit"] == "pathway" and not shared.genes.iloc[0, 20:].any()


@pytest.mark.parametrize(
    ("rollup", "reduce"),
    [("mean", np.mean), ("max", max), ("min", min), ("sum", sum), ("signed-max", lambda x: max(x, key=abs))],
)
def test_roll_ups(linear, rollup, reduce):
    model, frame, sets, exact = linear
    why = gxai.explain(model, frame, output="log-odds", pathways=sets, rollup=rollup)
    assert why.pathways["b"].item() == pytest.approx(reduce(exact[6:20]), abs=1e-6)


def test_overlap_is_no_interaction(linear):
    assert gxai.pathway_interactions(*linear[:3])["interaction"].item() == 0


def test_planted_pairs_interact_most_and_by_the_definition(fitted, rewired):
    model, frame = fitted["products"]
    table = gxai.pathway_interactions(model, frame[-20:], rewired.groups, target="case")
    owner = {gene: name for name, genes in rewired.groups.items() for gene in genes}
    planted = {(owner[a], owner[b]) for a, b in rewired.truth.subclasses["subclass_1"].edges}
    assert set(zip(table["first"][:3], table["second"][:3], strict=True)) == planted

    x, start = model.preprocess(frame[-20:]), gxai.explain(model, frame[-1:], target="case").baseline.iloc[0]

    def without(*names):
        changed, genes = x.clone(), [gene for name in names for gene in rewired.groups[name]]
        changed[:, model.genes_.get_indexer(genes)] = x.new_tensor(start[genes].to_numpy())
        return -float(model.network_(changed).diff().mean())

    a, b, found, _ = table.iloc[0]
    assert found == pytest.approx(without(a) + without(b) - without(a, b) - without(), abs=1e-4)
