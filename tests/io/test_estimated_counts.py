import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gxai
from gxai.io.expression.estimated_counts import stated_scale
from gxai.io.expression.matrix import Matrix
from gxai.models.preparation import fit_scaling
from gxai.models.recipes import recipe_named
from gxai.study.inspection import inspect_file

RANDOM = np.random.default_rng(0)
DEPTHS, LENGTHS = RANDOM.uniform(1, 2.5, (20, 1)), RANDOM.uniform(0.5, 5, 2000)
COUNTS = RANDOM.poisson(DEPTHS * RANDOM.lognormal(4, 2.6, 2000) * RANDOM.lognormal(0, 0.2, (20, 2000)))
SCALED = COUNTS * RANDOM.uniform(0.9, 1.1, COUNTS.shape)
RSEM = np.where(RANDOM.random(2000) < 0.4, SCALED, COUNTS).round(2)
ARRAY = DEPTHS * RANDOM.lognormal(6, 1.5, 2000) * RANDOM.lognormal(0, 0.2, COUNTS.shape)


def per_million(values):
    return 1e6 * values / values.sum(axis=1, keepdims=True)


def scale_of(values, store=np.asarray):
    rows, columns = (pd.RangeIndex(size).astype(str) for size in values.shape)
    return stated_scale(Matrix("table", store(values.astype(np.float32)), rows, columns))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("values", "sign"), [(RSEM[:, :300], "whole numbers"), (SCALED, "follows that total")]
)
def test_estimated_counts_are_recognised_aloud(notes, values, sign, store):
    assert scale_of(values, store) == "counts"
    assert sign in notes.text and "--scale linear" in notes.text


OTHERS = {
    "TPM": per_million(RSEM / LENGTHS).round(2),
    "TPM + 1, of some genes": per_million(RSEM / LENGTHS)[:, :500].round(2) + 1,
    "FPKM to one decimal": (per_million(RSEM) / LENGTHS).round(1),
    "CPM": per_million(COUNTS),
    "counts over size factors": COUNTS / DEPTHS,
    "array": ARRAY.round(1),
    "array with a floor and a ceiling": ARRAY.round(1).clip(20, 16_000),
    "array less its background": (ARRAY - 50).clip(0, 65_535),
    "whole intensities, some averaged": np.where(LENGTHS > 1, ARRAY.round(), ARRAY).clip(20),
    "the same, cut off at zero": (np.where(LENGTHS > 1, ARRAY.round(), ARRAY) - 300).clip(0),
    "logarithms": np.log2(COUNTS + 1),
}


@pytest.mark.parametrize("name", OTHERS)
def test_other_values_are_no_counts(name):
    assert scale_of(OTHERS[name]) == "auto"


def test_inspect_shows_them(write):
    found = inspect_file(write(pd.DataFrame(RSEM[:, :300].T).add_prefix("S").to_csv(index_label="gene")))
    assert found["scale"] == "counts"


@pytest.mark.parametrize("values", [SCALED / 100, RSEM])
def test_a_model_normalises_counts_that_were_taken_for_linear_values(values):
    genes = pd.RangeIndex(2000).astype(str)
    scaling, _ = fit_scaling(values.astype(np.float32), genes, "auto", recipe_named("default"), 10)
    sizes = scaling.sizes(values.astype(np.float32))
    assert scaling.scale == "linear" and np.corrcoef(sizes, values.sum(axis=1))[0, 1] > 0.99


def test_a_merged_table_is_read_as_counts():
    frame = pd.DataFrame(RSEM).add_prefix("G")
    assert gxai.read(frame, samples_in="rows").scale == "counts"
    assert gxai.read(frame, samples_in="rows", scale="linear").scale == "linear"
