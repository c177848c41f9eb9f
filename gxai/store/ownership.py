"""Which files of a run folder are gxai's to replace. All others are the user's, as is a figure or an export that they have edited."""

import shutil
from collections.abc import Collection
from itertools import count
from pathlib import Path

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.files import WRITTEN, fingerprint, matching, read_json, still_as_written, write_json
from gxai.store.manifest import MANIFEST, OWN_ENTRIES, RECORDED, is_run
from gxai.store.saved import Saved

_JOBS = f"jobs/{'[0-9a-f]' * 24}.npz"
_NO_OUTPUTS = (MANIFEST, WRITTEN, *RECORDED, "jobs")


def own_files(folder: Path) -> set[str]:
    """All that a new run would take the place of."""
    if not is_run(folder):
        return set()
    try:
        saved = Saved.open(folder)
        listed = [*saved.files, *saved.unlisted_outputs]
    except InputError:  # a damaged run can be replaced too
        files = read_json(folder / MANIFEST).get("files")
        listed = list(files) if isinstance(files, dict) else []
    return {MANIFEST, WRITTEN, *listed, *still_as_written(folder), *matching(folder, [_JOBS])}


def hand_over(folder: Path, stage: Path, stale: list[str]) -> None:
    """Before a commit: narrow the patterns in `stale` to gxai's files, copy the user's that are in the way, and list the outputs."""
    own, new = own_files(folder), matching(stage, ["**/*"])
    stale[:] = sorted(own.intersection(matching(folder, stale)))
    for name in new:
        if name not in own and (folder / name).is_file():
            shutil.copy2(folder / name, stage / (kept := _free_name(folder, name)))
            note(f"{folder / name} is not as gxai wrote it, so your version is kept as {Path(kept).name}.")
    if new:
        places = {name: folder / name for name in sorted(own - set(stale))}
        places |= {name: stage / name for name in new}
        outputs = {name: path for name, path in places.items() if name.split("/")[0] not in _NO_OUTPUTS}
        write_json(stage / WRITTEN, {name: fingerprint(path)["sha256"] for name, path in outputs.items()})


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


def _free_name(folder: Path, name: str) -> str:
    path = Path(name)
    names = (path.with_stem(f"{path.stem}.yours-{number}").as_posix() for number in count(1))
    return next(each for each in names if not (folder / each).exists())
