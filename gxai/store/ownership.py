"""Which files of a run folder are gxai's to replace. All others are the user's, as is a figure or an export that they have edited."""

import glob
import shutil
from collections.abc import Collection
from itertools import count
from pathlib import Path

from gxai.analysis.tables import COLUMNS, EVIDENCE
from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.files import WRITTEN, fingerprint, read_json, still_as_written, write_json
from gxai.models.registry import MODELS
from gxai.store.manifest import MANIFEST, OWN_ENTRIES, RECORDED, REPORT, VALIDATION, is_run

DRAWN = "figures/.written"
_JOBS = f"jobs/{'[0-9a-f]' * 24}.npz"
# What gxai calls its files, for a run that has no list of them.
_DATA = "genes samples covariates layer gene_map gene_sets pathways network regulators design truth levels"
_RECORDED = [
    VALIDATION,
    "data/expression.npy",
    *(f"data/{name}.json" for name in _DATA.split()),
    *(f"tables/{name}.tsv" for name in COLUMNS),
    *(f"models/*/*/{name}" for name in ("classifier.json", "weights.safetensors")),
    "scores/*/*/*.npz",
    *(f"concepts/{model}.*.{ending}" for model in MODELS for ending in ("json", "npz")),
]
_OUTPUTS = [REPORT, DRAWN, "export/scores.h5ad", "export/results.xlsx", "export/signature.xlsx"] + [
    name.format(model)
    for model in (*MODELS, EVIDENCE)
    for name in (
        "prototypes/{}.*.graphml",
        "export/graphml/{}.*.graphml",
        "export/rnk/{}.*.rnk",
        "export/modules/{}.*.gmt",
    )
]


def own_files(folder: Path) -> set[str]:
    """All that a new run would take the place of."""
    return {*_records(folder), *_outputs(folder)}


def named_as_recorded(folder: Path) -> list[str]:
    return _matching(folder, _RECORDED)


def hand_over(folder: Path, stage: Path, stale: list[str]) -> None:
    """Before a commit: keep the user's files out of `stale`, copy those that are in the way, and list what is new."""
    records, outputs, new = _records(folder), _outputs(folder), _matching(stage, ["**/*"])
    own = {*records, *outputs}
    going = own.intersection(_matching(folder, stale))
    stale[:] = map(glob.escape, sorted(going))
    for name in new:
        if name not in own and (folder / name).is_file():
            shutil.copy2(folder / name, stage / (kept := _free_name(folder, name)))
            note(f"{folder / name} is not as gxai wrote it, so your version is kept as {Path(kept).name}.")
    if new:
        listed = {name: digest for name, digest in outputs.items() if name not in going}
        outputs = {name: fingerprint(stage / name)["sha256"] for name in new if not _is_record(name)}
        write_json(stage / WRITTEN, listed | outputs)


def refuse_inputs_among(names: Collection[str], folder: Path, inputs: Collection[Path]) -> None:
    places = {(folder / name).resolve() for name in names}
    if lost := [path for path in inputs if path.resolve() in places]:
        raise InputError(
            f"{lost[0]} is an input, and belongs to the run that --force would replace. "
            "Choose another --out, or copy the file elsewhere and give the copy."
        )


def belongs_to_a_run(path: Path) -> bool:
    """Whether a run has this file, or keeps its name for itself."""
    path = path.resolve()
    for folder in filter(is_run, path.parents):
        name = path.relative_to(folder).as_posix().casefold()
        if name in OWN_ENTRIES or name in map(str.casefold, own_files(folder)):
            return True
    return False


def _is_record(name: str) -> bool:
    return name.split("/")[0] in (MANIFEST, *RECORDED)


def _records(folder: Path) -> list[str]:
    """What later commands read."""
    if not is_run(folder):
        return []
    listed = read_json(folder / MANIFEST).get("files")
    names = listed if isinstance(listed, dict) else named_as_recorded(folder)
    return [MANIFEST, WRITTEN, *names, *_matching(folder, [_JOBS])]


def _outputs(folder: Path) -> dict[str, str]:
    """What is for people and other tools, with each file's SHA-256. Formats 1 to 3 kept no list of these."""
    if (folder / WRITTEN).exists():
        return still_as_written(folder)
    lines = (folder / DRAWN).read_text("utf-8").splitlines() if (folder / DRAWN).exists() else []
    figures = [f"figures/{glob.escape(line.partition(' ')[0])}.svg" for line in lines]
    return {name: fingerprint(folder / name)["sha256"] for name in _matching(folder, _OUTPUTS + figures)}


def _matching(folder: Path, patterns: Collection[str]) -> list[str]:
    paths = {path for pattern in patterns for path in folder.glob(pattern) if path.is_file()}
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def _free_name(folder: Path, name: str) -> str:
    path = Path(name)
    names = (path.with_stem(f"{path.stem}.yours-{number}").as_posix() for number in count(1))
    return next(each for each in names if not (folder / each).exists())
