"""What differs, gene by gene: the one source of every per-gene statistic."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import scipy

from gxai.core.gene_graph import GeneGraph
from gxai.evidence.design import Design
from gxai.evidence.factors import Factors
from gxai.evidence.moderation import moderated
from gxai.evidence.prior import GraphPrior
from gxai.evidence.shrinkage import Mixture
from gxai.evidence.survival import log_hazard_ratios, score_test
from gxai.tasks.outcomes import TimeToEvent
from gxai.tasks.task import Task

_PEAK = 0.95
_AS_NORMAL = 1e5  # degrees of freedom


class Posterior(NamedTuple):
    t: np.ndarray  # contrasts x genes: the posterior effect, in standard errors
    gain: float  # the log-likelihood that the graph adds


@dataclass(frozen=True, eq=False)
class Evidence:
    """A linear model per gene with moderated variances, as limma fits it (Smyth, 2004; Ritchie et al., 2015).

    t = effect / (unscaled standard error * moderated deviation), on the residual plus the prior degrees of freedom.
    For survival, t is the z of Cox's score test, and the effect is the gene's slope on the martingale residuals.

    Attributes:
        effect: contrasts x genes.
        se: their standard errors. Where there is no estimate, the effect is 0 and its error infinite.
        freedom: each gene's degrees of freedom.
        deviation: each gene's moderated residual deviation.
        residuals: units x genes, in those deviations.
        residual_freedom: theirs.
        design: the model that left them; None where there were no samples.
    """

    effect: np.ndarray
    se: np.ndarray
    freedom: np.ndarray
    deviation: np.ndarray
    residuals: np.ndarray
    residual_freedom: int
    design: Design | None

    @classmethod
    def of(cls, values: np.ndarray, task: Task, *, trend: bool = False, moderate: bool = True) -> Self:
        """From samples x genes on a log scale, with NaN where missing. With `trend`, variances follow the mean."""
        task = task.once_per_patient if isinstance(task, TimeToEvent) else task
        return cls.under(
            Design.of(task),
            values,
            trend=trend,
            moderate=moderate,
            survival=task if isinstance(task, TimeToEvent) else None,
        )

    @classmethod
    def under(
        cls,
        design: Design,
        values: np.ndarray,
        *,
        trend: bool,
        moderate: bool = True,
        survival: TimeToEvent | None = None,
    ) -> Self:
        values = design.averaged(values.astype(np.float32, copy=False))
        is_missing = np.isnan(values)
        means = np.nansum(values, axis=0) / (len(values) - is_missing.sum(axis=0)).clip(1).astype(np.float32)
        centred = np.nan_to_num(values - means, copy=False)
        design = design.fitted_to(centred)
        effect, unscaled, residuals, residual_freedom = design.solve(centred)
        unscaled = np.repeat(unscaled[:, None], len(means), axis=1)
        freedom = np.full(len(means), residual_freedom)
        for genes in _by_missing_values(is_missing):
            residuals[:, genes], freedom[genes], unscaled[:, genes] = 0, 0, np.nan
            if (given := ~is_missing[:, genes[0]]).any():
                own = design.take(given).solve(centred[np.ix_(given, genes)])
                effect[:, genes], unscaled[:, genes] = own.effect, own.unscaled[:, None]
                residuals[np.ix_(given, genes)], freedom[genes] = own.residuals, own.freedom
        variances = np.einsum("ij,ij->j", residuals, residuals, dtype=np.float64) / freedom.clip(1)
        # So that a gene with missing values is as noisy along any direction as the others are.
        residuals *= np.sqrt(max(residual_freedom, 1) / freedom.clip(1)).astype(np.float32)
        if moderate:
            variances, freedom = moderated(variances, freedom, means if trend else None)
        deviation = np.sqrt(np.where(variances > 1e-12, variances, np.inf))
        effect, se = np.nan_to_num(effect), np.nan_to_num(unscaled * deviation, nan=np.inf, posinf=np.inf)
        if survival is not None:
            firsts, freedom = np.unique(design.units, return_index=True)[1], np.full(len(means), np.inf)
            times, events = survival.outcome.to_numpy(float)[firsts], survival.events.to_numpy(bool)[firsts]
            effect, se = score_test(centred, times, events, design.matrix[:, 2:])
        residuals /= deviation.astype(np.float32)
        return cls(effect, se, freedom, deviation, residuals, residual_freedom, design)

    @classmethod
    def of_statistics(cls, t: np.ndarray, p: np.ndarray) -> Self:
        """From another tool's results. The degrees of freedom are those that give a typical strong gene its p."""
        at, freedom = np.nan_to_num(np.abs(np.log(p.clip(1e-9) / 1e-3)), nan=np.inf).argmin(), _AS_NORMAL

        def excess(each: float) -> float:
            return 2 * scipy.special.stdtr(each, -abs(t[at])) - p[at]

        if excess(1) > 0 > excess(_AS_NORMAL):
            freedom = scipy.optimize.brentq(excess, 1, _AS_NORMAL)
        ones = np.ones(len(t))
        return cls(t[None], ones[None], freedom * ones, ones, np.empty((0, len(t)), np.float32), 0, None)

    def with_curve(self, points: np.ndarray) -> Self:
        """With a first contrast for all together: the largest of `points` @ effect, and the t that has the p of the moderated F.

        F = t' R^-1 t / k, for k contrasts whose estimates have the correlations R (Smyth, 2004).
        """
        assert self.design is not None
        t, freedom, fitted = self.t, self.freedom.clip(1), points @ self.effect
        ratios = (t * (np.linalg.pinv(self.design.correlations) @ t)).mean(axis=0)
        sizes = -scipy.special.stdtrit(freedom, scipy.special.fdtrc(len(t), freedom, ratios).clip(1e-100) / 2)
        effect = fitted[np.abs(fitted).argmax(axis=0), np.arange(len(sizes))]
        se = np.divide(
            np.abs(effect), sizes, out=np.full(len(sizes), np.inf), where=(sizes > 0) & (effect != 0)
        )
        return replace(self, effect=np.vstack([effect, self.effect]), se=np.vstack([se, self.se]))

    @property
    def t(self) -> np.ndarray:
        return self.effect / self.se

    @property
    def p(self) -> np.ndarray:
        return 2 * scipy.special.stdtr(self.freedom.clip(1), -np.abs(self.t))

    @property
    def margin(self) -> np.ndarray:
        """Half the width of each effect's 95% interval."""
        return self.se * scipy.special.stdtrit(self.freedom.clip(1, _AS_NORMAL), 0.975)

    @property
    def z(self) -> np.ndarray:
        """The normal score with the same p."""
        return _normal(self.t.astype(np.float32), self.freedom)

    def noise(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Count x genes: the residuals, with the samples weighed at random."""
        assert self.design is not None
        return self.design.directions(count, random) @ self.residuals

    def null_z(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Count x genes of z where nothing differs, with the genes' correlation: rotations of the residuals (Langsrud, 2005).

        The direction that stands in for the outcome is left out of each gene's variance: with u the residuals along
        it, and d degrees of freedom, t = u sqrt((d - 1) / (d - u^2)).
        """
        along = self.noise(count, random)
        freedom = self.freedom.clip(2, _AS_NORMAL).astype(np.float32)
        along *= np.sqrt((freedom - 1) / (freedom - np.square(along)).clip(1e-3))
        return _normal(along, freedom - 1)

    @cached_property
    def factors(self) -> Factors:
        return Factors.of(self.residuals, self.residual_freedom)

    @property
    def _is_mirrored(self) -> bool:
        """Two classes ask one question."""
        return len(self.effect) == 2 and np.allclose(self.t[0], -self.t[1], atol=1e-3)

    @cached_property
    def _parts(self) -> tuple[np.ndarray, Mixture]:
        shared, own, variances = self.factors.parted(self.t[int(self._is_mirrored) :].astype(np.float32))
        return shared, Mixture.of(own, variances, peak=_PEAK)

    def posterior(self, graph: GeneGraph | None = None) -> Posterior:
        """The shared factors' real shifts, plus the posterior mean of each gene's own part, whose prior a graph informs."""
        (shared, own), priors, gain = self._parts, None, 0.0
        if graph is not None and len(graph.pairs):
            priors, gain = GraphPrior(own, graph).fitted()
        t = shared + own.posterior_mean(priors)
        return Posterior(
            np.where(np.isfinite(self.se), np.vstack([-t, t]) if self._is_mirrored else t, 0), gain
        )


def hazard_ratios(values: np.ndarray, task: TimeToEvent) -> dict[str, np.ndarray]:
    """For one standard deviation of each gene, allowing for the covariates, with Wald's 95% interval."""
    design = Design.of(task := task.once_per_patient)
    firsts, frame = np.unique(design.units, return_index=True)[1], pd.DataFrame(design.averaged(values))
    times, events = task.outcome.to_numpy(float)[firsts], task.events.to_numpy(bool)[firsts]
    standardised = ((frame - frame.mean()) / frame.std()).fillna(0).to_numpy()
    slopes, errors = log_hazard_ratios(standardised, times, events, design.matrix[:, 2:])
    ratios = np.exp((slopes + scipy.special.ndtri([[0.5], [0.025], [0.975]]) * errors).clip(-50, 50))
    return dict(
        zip(("hazard_ratio", "hazard_low", "hazard_high"), np.where(errors > 0, ratios, np.nan), strict=True)
    )


def _normal(t: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """By Wallace's (1959) approximation, which is quick and holds far into the tails.

    |z| = sqrt(d log(1 + t^2 / d)) (8 d + 1) / (8 d + 3), for d degrees of freedom.
    """
    freedom = freedom.clip(1, _AS_NORMAL).astype(np.float32)
    return np.copysign(np.sqrt(freedom * np.log1p(np.square(t) / freedom)), t) * (
        (8 * freedom + 1) / (8 * freedom + 3)
    )


def _by_missing_values(is_missing: np.ndarray) -> list[np.ndarray]:
    """The genes that have any, grouped by which."""
    genes = np.flatnonzero(is_missing.any(axis=0))
    patterns = pd.Series([is_missing[:, gene].tobytes() for gene in genes], dtype=object)
    return [genes[own] for own in patterns.groupby(patterns).indices.values()]
