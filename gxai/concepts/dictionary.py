"""A fitted dictionary: activations are about `encode(activations) @ atoms + offset`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy
from scipy.linalg import cholesky, solve_triangular


@dataclass(frozen=True, eq=False)
class Dictionary(ABC):
    """One atom, a direction in the layer, per concept. Every field is an array, so it saves without pickle."""

    atoms: np.ndarray
    offset: np.ndarray

    @abstractmethod
    def encode(self, activations: np.ndarray) -> np.ndarray:
        """Samples x concepts."""

    def decode(self, codes: np.ndarray) -> np.ndarray:
        """Samples x units."""
        return codes @ self.atoms + self.offset

    @abstractmethod
    def slopes(self, activations: np.ndarray, concept: int) -> np.ndarray:
        """For each sample, the gradient of `presence` in its activations."""

    def presence(self, activations: np.ndarray, concept: int) -> np.ndarray:
        """The concept's code, or something like it that responds to small changes."""
        return self.encode(activations)[:, concept]


class Linear(Dictionary):
    """Codes by least squares, of either sign."""

    def encode(self, activations: np.ndarray) -> np.ndarray:
        return (activations - self.offset) @ np.linalg.pinv(self.atoms)

    def slopes(self, activations: np.ndarray, concept: int) -> np.ndarray:
        return np.tile(np.linalg.pinv(self.atoms)[:, concept], (len(activations), 1))


@dataclass(frozen=True, eq=False)
class NonNegative(Dictionary):
    """Codes by exact non-negative least squares, with a lasso penalty if `penalty` is above 0."""

    penalty: np.ndarray

    def _gram(self) -> np.ndarray:
        return self.atoms @ self.atoms.T + 1e-9 * np.eye(len(self.atoms))

    def encode(self, activations: np.ndarray) -> np.ndarray:
        # The same problem with one equation per concept, not per unit.
        root = cholesky(self._gram())
        products = (activations - self.offset) @ self.atoms.T - self.penalty
        targets = solve_triangular(root, products.T, trans="T").T
        codes = [scipy.optimize.nnls(root, target, maxiter=100 * len(root))[0] for target in targets]
        return np.reshape(codes, (-1, len(root)))

    def slopes(self, activations: np.ndarray, concept: int) -> np.ndarray:
        """Among the concepts in use, the codes are plain least squares. That is CRAFT's implicit gradient."""
        slopes, gram = np.zeros(activations.shape), self._gram()
        for row, active in enumerate(self.encode(activations) > 0):
            if active[concept]:
                of_active = np.linalg.solve(gram[np.ix_(active, active)], self.atoms[active])
                slopes[row] = of_active[active[:concept].sum()]
        return slopes


class Nearest(Dictionary):
    """Code 1 for the nearest atom, and 0 for the others."""

    def encode(self, activations: np.ndarray) -> np.ndarray:
        distances = scipy.spatial.distance.cdist(activations - self.offset, self.atoms)
        return np.eye(len(self.atoms))[distances.argmin(axis=1)]

    def presence(self, activations: np.ndarray, concept: int) -> np.ndarray:
        return activations @ self.atoms[concept]

    def slopes(self, activations: np.ndarray, concept: int) -> np.ndarray:
        return np.tile(self.atoms[concept], (len(activations), 1))


@dataclass(frozen=True, eq=False)
class Gated(Dictionary):
    """An autoencoder's codes: a linear map, kept where it passes the threshold and is among the `most` largest."""

    encoder: np.ndarray
    bias: np.ndarray
    threshold: np.ndarray
    most: np.ndarray

    def encode(self, activations: np.ndarray) -> np.ndarray:
        codes = (activations - self.offset) @ self.encoder.T + self.bias
        least = np.sort(codes, axis=1)[:, -int(self.most), None]
        return np.where((codes > self.threshold) & (codes >= least), codes, 0)

    def slopes(self, activations: np.ndarray, concept: int) -> np.ndarray:
        return np.outer(self.encode(activations)[:, concept] > 0, self.encoder[concept])


KINDS = {kind.__name__: kind for kind in (Linear, NonNegative, Nearest, Gated)}
