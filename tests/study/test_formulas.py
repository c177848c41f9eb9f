"""Formulas as R users write them."""

import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.io.samples import formula

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
DOSES = np.repeat([0, 2, 10, 20], 6)
SAMPLES = pd.DataFrame(
    {
        "dose": DOSES,
        "hours": [f"{each} h" for each in DOSES],
        "grade": np.repeat(["low", "middle", "high", "top"], 6),
        "diet": np.tile(["chow", "fat", "sugar"], 8),
        "sex": np.tile(np.repeat(["f", "m"], 3), 4),
    },
    [f"s{at}" for at in range(24)],
)
STEPS, DIETS = np.repeat(np.arange(4), 6), np.tile(np.arange(3), 8)


def run(tmp_path, response, samples=SAMPLES, **options):
    values = 10 + np.random.default_rng(0).normal(0, 0.01, (len(samples), 200))
    values[:, 0] += response
    frame = pd.DataFrame(values, samples.index, [f"G{at}" for at in range(200)])
    options = {
        "normalise": "none",
        "report": False,
        "force": True,
        "scale": "log2",
        "group_column": "none",
    } | options
    return gxai.analyse(frame, tmp_path, labels=samples, **options)


def changes(found):
    return found.table("differences").query("gene == 'G0'")["log2_fold_change"].tolist()


def test_a_design_takes_no_model_as_one_word(tmp_path):
    found = run(tmp_path, SAMPLES["sex"] == "m", design="~ sex", test="sex", models="none")
    assert changes(found) == pytest.approx([1], abs=0.02)


# R's contr.poly(4) has the linear column (-3, -1, 1, 3) / sqrt(20), so steps of 1 give sqrt(5).
STRAIGHT = [5**0.5, 0, 0]


@pytest.mark.parametrize(
    ("design", "test", "response", "expected", "meaning"),
    [
        ("~ C(dose, contr.poly)", "dose", STEPS, STRAIGHT, "contrast .L"),
        ("~ C(hours, contr.poly)", "hours", STEPS, STRAIGHT, "contrast .L"),
        ("~ ordered(dose)", "dose", STEPS, STRAIGHT, "contrast .L"),
        (
            "~ factor(grade, levels = c('low', 'middle', 'high', 'top'), ordered = TRUE)",
            "grade",
            STEPS,
            STRAIGHT,
            "contrast .L",
        ),
        ("~ factor(dose)", "dose", STEPS, [1, 2, 3], "dose 2 against 0"),
        ("~ factor(dose, c(20, 10, 2, 0))", "dose", STEPS, [-1, -2, -3], "dose 10 against 20"),
        ("~ C(dose, levels=[2, 0, 10, 20])", "dose", STEPS, [-1, 1, 2], "dose 0 against 2"),
        ("~ relevel(diet, ref='fat')", "diet", DIETS, [-1, 1], "diet chow against fat"),
        ('~ sex + relevel(factor(diet), ref = "Sugar")', "diet", DIETS, [-2, -1], "diet chow against sugar"),
        ("~ relevel(as.factor(dose), '10')", "dose", STEPS, [-2, -1, 1], "dose 0 against 10"),
        ("~ dose + I(dose^2)", "I(dose^2)", DOSES**2 / 100, [0.01], "each unit of I(dose ** 2)"),
        ("~ log(dose + 1, 2)", "dose", np.log2(DOSES + 1), [1], "each unit"),
        ("~ factor(dose > 5)", "dose", DOSES > 5, [1], "true against false"),
        ("~ I(dose == '2')", "dose", DOSES == 2, [1], "true against false"),
        ("~ sqrt(dose)", "dose", DOSES**0.5, [1], "each unit of sqrt(dose)"),
        ("~ I(1 + 2 * dose)", "dose", DOSES / 10, [0.05], "each unit"),
        ("~ I(diet == 'fat')", "diet", DIETS == 1, [1], "true against false"),
        ("~ I(dose > 5)", "dose", DOSES > 5, [1], "true against false"),
        ("~ I(diet %in% c('fat', 'sugar'))", "diet", DIETS > 0, [1], "true against false"),
        (
            "~ sex + diet %in% sex",
            "diet %in% sex",
            DIETS * (SAMPLES["sex"] == "m"),
            [0, 0, 1, 2],
            "where sex is f",
        ),
        ("~ (sex + diet)^2 - sex:diet", "diet", DIETS, [1, 2], "diet fat against chow"),
    ],
)
def test_rs_value(tmp_path, design, test, response, expected, meaning):
    found = run(tmp_path, response, design=design, test=test)
    assert changes(found) == pytest.approx(expected, abs=0.02 * np.abs(expected).max())
    assert meaning in found.table("comparisons")["meaning"][0]


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        ("~ C(diet, levels=['chow', 'fat'])", "leave out 'sugar'"),
        ("~ factor(diet, levels=c('chow', 'fat', 'sugr'))", "Did you mean 'sugar'"),
        ("~ relevel(diet, ref='lard')", "no level of diet"),
        ("~ diet + C(grade, contr.poly)", "in order"),
        ("~ relevel(diet, ref=2)", "position"),
        ("~ diet + as.numeric(factor(dose))", "positions"),
        ("~ diet + as.integer(dose)", r"no function as.integer\(\)"),
        ("~ diet + interaction(sex, grade)", "Write a:b"),
        ("~ diet + .", "Name the columns"),
        ("~ diet + (1 | sex)", "--group-column"),
        ("~ diet + splines::ns(dose, df=2)", r"cr\(x"),
        ("~ diet + cut(dose, 2)", r"no function cut\(\)"),
        ("~ diet + I(dose > 1 & dose < 20)", "in brackets"),
        ("~ diet + bs(dose, df=100000)", "up to 30 degrees"),
        ("~ diet + poly(dose, 100000)", "up to 30 degrees"),
        ("~ (diet + sex + dose)^100000", "up to 5 ways"),
    ],
)
def test_the_cause_is_named(tmp_path, design, cause):
    with pytest.raises(gxai.InputError, match=cause):
        run(tmp_path, 0, design=design, test="diet")


def test_the_reported_formula(shared_data, tmp_path):
    folder = shared_data / "misread_results/r_formula"
    options = {
        "labels": folder / "samples.csv",
        "design": "~ relevel(diet, ref='fat')",
        "test": "diet",
        "report": False,
    }
    found = (
        gxai.analyse(folder / "counts.tsv", tmp_path, **options).table("differences").query("gene == 'UP00'")
    )
    assert found["log2_fold_change"].tolist() == pytest.approx([-1, 2], abs=0.25)


@pytest.mark.parametrize("patients", ["none", None])
def test_absorbed_donors_give_what_their_coefficients_would(tmp_path, monkeypatch, patients):
    random = np.random.default_rng(0)
    samples = pd.DataFrame(
        {
            "donor": [f"d{at // 3}" for at in range(180)],
            "treatment": random.choice(["a", "b"], 180),
            "rin": random.random(180),
        }
    )
    samples = samples.set_axis([f"s{at}" for at in range(180)])
    response, options = random.normal(size=60).repeat(3), {"test": "treatment", "group_column": patients}
    absorbed = run(tmp_path, response, samples, design="~ donor + rin + treatment", **options).table(
        "differences"
    )
    assert len(gxai.io.files.read_json(tmp_path / "data/design.json")["matrix"]) == 3
    spaced = run(
        tmp_path,
        response,
        samples.rename(columns={"donor": "Patient ID"}),
        design="~ `Patient ID` + rin + treatment",
        **options,
    )
    assert spaced.table("differences").equals(absorbed)
    with pytest.raises(gxai.InputError, match="confounded with 'donor'"):
        run(
            tmp_path,
            0,
            samples.assign(treatment=np.tile(np.repeat(["a", "b"], 3), 30)),
            design="~ donor + treatment",
            **options,
        )
    monkeypatch.setattr(formula, "_MANY_BLOCKS", 100)
    plain = run(tmp_path, response, samples, design="~ donor + rin + treatment", **options).table(
        "differences"
    )
    assert np.allclose(absorbed[["t", "p"]], plain[["t", "p"]], atol=0.01)
    monkeypatch.setattr(formula, "_MOST_COEFFICIENTS", 50)
    with pytest.raises(gxai.InputError, match="60 coefficients"):
        run(tmp_path, 0, samples, design="~ donor * treatment", **options)


@pytest.mark.parametrize(
    ("names", "reference", "expected"),
    [
        (["DMSO", "a", "b"], None, "a against DMSO"),
        (["normal", "a", "b"], None, "a against normal"),
        (["DMSO", "a", "b"], "none", "a against DMSO and b"),
        (["DMSO", "a", "mock"], None, "a against DMSO and mock"),
        (["c", "a", "b"], None, "a against b and c"),
    ],
)
def test_three_groups_are_set_against_the_one_that_is_named_like_a_control(
    tmp_path, names, reference, expected
):
    found = run(
        tmp_path,
        DIETS,
        SAMPLES.assign(diet=np.array(names)[DIETS]),
        label_column="diet",
        models=["none"],
        reference=reference,
    )
    assert expected in found.table("comparisons")["meaning"].tolist()
    assert reference or any("--reference" in each for each in found.manifest["notes"])
    change = found.table("differences").query("gene == 'G0' and `class` == 'a'")["log2_fold_change"].item()
    assert change == pytest.approx(0 if " and " in expected else 1, abs=0.02)


def test_normal_is_one_subtype_among_a_cohorts_many():
    labels = pd.Series(np.repeat(["Basal", "Her2", "LumA", "Normal"], 10))
    assert gxai.study.inputs.reference_of(gxai.Dataset(pd.DataFrame(np.ones((40, 3))), labels), None) is None


def test_an_interaction_comes_with_the_effect_in_each_group(tmp_path):
    found = run(
        tmp_path, DIETS * np.where(SAMPLES["sex"] == "m", 3, 1), design="~ sex * diet", test="sex:diet"
    )
    effects = found.table("group_effects").query("gene == 'G0'")
    assert effects["group"].tolist() == ["f", "m"] * 2
    assert effects["effect"].tolist() == pytest.approx([1, 3, 2, 6], abs=0.03)
