"""Independent trainings, run through joblib and kept as they finish."""

import hashlib
import json
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
import pandas as pd
import torch
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from gxai.core.errors import InputError
from gxai.core.messages import muted, note, track
from gxai.core.version import VERSION
from gxai.io.files import write_arrays
from gxai.study.study import Study

Arrays = dict[str, np.ndarray]

_CONNECTION_SECONDS = 10
# Torch's seed and thread count belong to the process, and a Dask worker may have several threads.
_one_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Job:
    """`work(study, **arguments)`. The arguments are plain JSON values, and name the result's file."""

    work: Callable[..., Arrays]
    arguments: dict[str, Any]

    def path(self, folder: Path) -> Path:
        digest = hashlib.sha256(json.dumps([VERSION, self.arguments], sort_keys=True).encode())
        return folder / f"{self.work.__name__}-{digest.hexdigest()[:16]}.npz"

    def result(self, folder: Path) -> Mapping[str, np.ndarray]:
        """The saved arrays, each read when asked for."""
        return np.load(BytesIO(self.path(folder).read_bytes()))


def run_jobs(jobs: Sequence[Job], study: Study, folder: Path, n_workers: int, scheduler: str | None) -> None:
    """Do the jobs that have no result in the folder yet."""
    pending = [job for job in jobs if not is_zipfile(job.path(folder))]
    if len(pending) < len(jobs):
        note(f"{len(jobs) - len(pending):,} of {len(jobs):,} jobs were finished earlier, and are kept.")
    if not pending:
        return
    # joblib scrambles a frame that is a view of a memory-mapped file, as a saved run's is.
    frame = study.data.frame
    frame = pd.DataFrame(np.array(frame, order="C"), frame.index, frame.columns, copy=False)
    study = replace(study, data=replace(study.data, frame=frame))
    with _workers(n_workers, scheduler, study):
        parallel = Parallel(return_as="generator_unordered", batch_size=1)
        results = parallel(delayed(_work)(at, job, study) for at, job in enumerate(pending))
        for _, (at, arrays) in zip(track(pending, "Training and explaining again"), results, strict=True):
            write_arrays(pending[at].path(folder), arrays)


def _work(at: int, job: Job, study: Study) -> tuple[int, Arrays]:
    """With one thread, since a sum's last digits depend on how many threads share it."""
    with _one_at_a_time, muted(), warnings.catch_warnings(action="ignore"):
        n_threads = torch.get_num_threads()
        try:
            with threadpool_limits(1):
                torch.set_num_threads(1)
                return at, job.work(study, **job.arguments)
        finally:
            torch.set_num_threads(n_threads)


@contextmanager
def _workers(n_workers: int, scheduler: str | None, study: Study) -> Iterator[None]:
    if scheduler is None:
        with parallel_config(n_jobs=n_workers):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install it with gxai's extra `cluster`.") from None
    try:
        client = Client(scheduler, timeout=_CONNECTION_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Give its address as tcp://HOST:PORT."
        ) from None
    with client:
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {scheduler!r} has no workers. Start some first.")
        with parallel_config("dask", n_jobs=-1, scatter=[study]):
            yield
