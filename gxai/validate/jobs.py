"""Independent trainings, run through joblib and kept as they finish."""

import json
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
import torch
from joblib import delayed, parallel_config
from threadpoolctl import threadpool_limits

from gxai.analysis.problem import Problem
from gxai.core.errors import InputError
from gxai.core.genes import gene_key
from gxai.core.messages import muted, note, track
from gxai.core.version import VERSION
from gxai.validate.pool import pool

Arrays = dict[str, np.ndarray]

_CONNECTION_SECONDS = 10
# Torch's seed and thread count belong to the process, and a Dask worker may have several threads.
_one_at_a_time = threading.Lock()


class Finished(Protocol):
    """Where results are kept, by their jobs' keys. It must belong to one set of data."""

    def __contains__(self, key: str, /) -> bool: ...
    def __getitem__(self, key: str, /) -> Mapping[str, np.ndarray]: ...
    def __setitem__(self, key: str, arrays: Arrays, /) -> None: ...


class Work(Protocol):
    """`run` is given what all the jobs share."""

    @property
    def key(self) -> str: ...
    def run(self, shared: Any, /) -> Arrays: ...


@dataclass(frozen=True)
class Job:
    """`work(problem, model, **arguments)`, with only these methods. The key holds every setting that matters."""

    work: Callable[..., Arrays]
    model: str
    methods: list[str]
    arguments: dict[str, Any]
    key: str

    @classmethod
    def of(
        cls, problem: Problem, work: Callable[..., Arrays], model: str, methods: list[str], **arguments: Any
    ) -> Self:
        options = {name: problem.settings.options_of(name) for name in methods}
        settings = replace(
            problem.settings, methods=methods, method_defaults=options, method_options={}, device=""
        )
        key = json.dumps([VERSION, work.__name__, model, asdict(settings), arguments], sort_keys=True)
        return cls(work, model, methods, arguments, key)

    def run(self, problem: Problem) -> Arrays:
        return self.work(problem.but(methods=self.methods), self.model, **self.arguments)


def for_workers(problem: Problem) -> Problem:
    """Without the edges among other genes, which each of hundreds of trainings would match anew."""
    frame, network = problem.data.frame, problem.network
    if network is not None:
        ends = network[["source", "target"]].map(gene_key)
        network = network[ends.isin(set(map(gene_key, frame.columns))).all(axis=1)]
    # joblib scrambles a frame that is a view of a memory-mapped file, as a saved run's is.
    frame = pd.DataFrame(np.array(frame, order="C"), frame.index, frame.columns, copy=False)
    return replace(problem, data=replace(problem.data, frame=frame), network=network)


def run_jobs(
    jobs: Sequence[Work],
    shared: Any,
    finished: Finished,
    n_workers: int,
    scheduler: str | None,
    description: str,
    after_each: Callable[[], None] = lambda: None,
) -> None:
    pending = [job for job in jobs if job.key not in finished]
    if len(pending) < len(jobs):
        note(f"{len(jobs) - len(pending):,} of {len(jobs):,} jobs were finished earlier, and are kept.")
    if not pending:
        return
    with _workers(n_workers, scheduler, shared):
        results = pool()(delayed(_work)(at, job, shared) for at, job in enumerate(pending))
        for _, (at, arrays) in zip(track(pending, description), results, strict=True):
            finished[pending[at].key] = arrays
            after_each()


def _work(at: int, job: Work, shared: Any) -> tuple[int, Arrays]:
    """With one thread, since a sum's last digits depend on how many threads share it."""
    with _one_at_a_time, muted(), warnings.catch_warnings(action="ignore"):
        n_threads = torch.get_num_threads()
        try:
            with threadpool_limits(1):
                torch.set_num_threads(1)
                return at, job.run(shared)
        finally:
            torch.set_num_threads(n_threads)


@contextmanager
def _workers(n_workers: int, scheduler: str | None, shared: Any) -> Iterator[None]:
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
        with parallel_config("dask", n_jobs=-1, scatter=[shared]):
            yield
