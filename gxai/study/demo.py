"""The whole analysis on a small simulated cohort."""

from os import PathLike

from gxai.core.messages import note
from gxai.simulate.generate import simulate_cohort
from gxai.simulate.presets import REFERENCE
from gxai.study.analyse import analyse
from gxai.study.run import Run


def run_demo(out: str | PathLike[str], *, seed: int, force: bool) -> Run:
    """Simulate and analyse."""
    note("Simulating 240 samples of 2,000 genes in 200 groups, of which 10 differ between the classes.")
    simulation = simulate_cohort(
        "simu-a", seed=seed, n_genes=2000, n_active=5, subclass_size=120, reference_size=120
    )
    return analyse(
        simulation.data,
        out,
        reference=REFERENCE,
        gene_sets=simulation.groups,
        truth=simulation.truth,
        seed=seed,
        force=force,
    )
