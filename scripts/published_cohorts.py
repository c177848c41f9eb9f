"""The BRCA and KIRC columns of Bontonou et al. (2023): tumour against normal tissue, MLP + IG, 10 trainings.

The cohorts come from `gxai fetch`; GXAI_MIRROR and GXAI_CACHE_DIR apply.
"""

import os
from functools import partial

import pandas as pd
from common import parser_for, print_table, results_folder, resumed
from published_table import column
from studies import real_study, score_method

import gxai
from gxai.analysis.fit import fit_model
from gxai.io.public_data import fetch

PUBLISHED = {
    "tcga-brca": [99.6, 98.7, 0.9, None, 98.2, 1.6],
    "tcga-kirc": [99.6, 98.4, 1.0, None, 98.0, 1.3],
}


def measure(data: gxai.Dataset, seed: int) -> pd.DataFrame:
    study = real_study(data, reference="normal", recipe="paper-tcga", seed=seed)
    return score_method(fit_model(study, "mlp"), "ig", None)


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    folder, columns = results_folder(arguments), {}
    for name, published in PUBLISHED.items():
        files = fetch(name, os.environ.get("GXAI_MIRROR"))["files"]
        data = gxai.read(
            files["expression"], labels=files["labels"], label_column="tissue", group_column="patient"
        )
        parts = [
            resumed(folder, {"cohort": name, "seed": seed}, partial(measure, data, seed))
            for seed in range(2 if arguments.quick else 10)
        ]
        columns[name] = column(pd.concat(parts), published)
    print_table("Mean ± standard deviation (published), %", pd.DataFrame(columns).rename_axis(""))


if __name__ == "__main__":
    main()
