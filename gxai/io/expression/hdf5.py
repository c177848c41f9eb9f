"""HDF5 files, as AnnData and Cell Ranger write them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scipy import sparse

from gxai.io.text.lines import FilePath, existing_file, refusing_damage


@contextmanager
def opened(path: FilePath, kind: str) -> Iterator[Any]:
    import h5py

    file, cure = existing_file(path), "Copy it again, or write it again."
    with refusing_damage(path, f"{kind} file", cure), h5py.File(file) as store:
        yield store


def checked(values: Any) -> Any:
    """SciPy would follow a damaged file's indices into a crash."""
    if sparse.issparse(values):
        values.check_format(full_check=True)
    return values
