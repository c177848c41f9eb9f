"""HDF5 files, as AnnData and Cell Ranger write them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scipy import sparse

from gxai.core.errors import InputError
from gxai.io.text.lines import FilePath, existing_file


@contextmanager
def opened(path: FilePath, kind: str) -> Iterator[Any]:
    import h5py

    file = existing_file(path)
    try:
        with h5py.File(file) as store:
            yield store
    except (InputError, MemoryError):
        raise
    except Exception as error:  # h5py and anndata raise a different type for each kind of damage
        raise InputError(
            f"{path} is not a readable {kind} file ({error}). Copy it again, or write it again."
        ) from None


def checked(values: Any) -> Any:
    """SciPy would follow a damaged file's indices into a crash."""
    if sparse.issparse(values):
        values.check_format(full_check=True)
    return values
