"""The usual tools for survival and numbers, written apart from gxai's own models."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from sklearn.linear_model import Ridge

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)  # times the number of genes


def _at_risk(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Events x samples."""
    return (time[None] >= time[event, None]).astype(float)


def _ridge(x: np.ndarray, task, penalty: float) -> tuple[np.ndarray, float]:
    if not hasattr(task, "events"):
        model = Ridge(penalty).fit(x, task.outcome)
        return model.coef_, model.intercept_
    event = task.events.to_numpy()
    at_risk = _at_risk(task.outcome.to_numpy(), event)

    def loss(beta: np.ndarray) -> tuple[float, np.ndarray]:
        totals = at_risk @ (hazard := np.exp(risk := x @ beta))
        slope = x.T @ (hazard * (1 / totals @ at_risk) - event) + penalty * beta
        return np.log(totals).sum() - risk[event].sum() + penalty * beta @ beta / 2, slope

    return minimize(loss, np.zeros(x.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x, 0.0


def held_out_ridge(study) -> tuple[np.ndarray, pd.Series]:
    """Predictions on the study's folds, and the mean weights. Covariates are scaled up, to spare them the penalty."""
    predicted, weights, n_genes = np.zeros((len(study.folds), 1)), [], study.data.frame.shape[1]
    for unseen in study.unseen:
        table = (study.inputs - study.inputs[~unseen].mean()) / (study.inputs[~unseen].std() + 1e-9)
        x = table.fillna(0).to_numpy(float) * np.where(np.arange(table.shape[1]) < n_genes, 1, 30)
        task, seen = study.task.take(~unseen), x[~unseen]
        _, _, axes = np.linalg.svd(seen, full_matrices=False)
        seen, inner, scores = seen @ axes.T, task.split([0.25] * 4, 0), np.zeros(len(PENALTIES))
        for training in (inner != fold for fold in range(4)):
            for at, penalty in enumerate(PENALTIES):
                beta, constant = _ridge(seen[training], task.take(training), penalty * n_genes)
                scores[at] += task.take(~training).score((seen[~training] @ beta + constant)[:, None])
        beta, constant = _ridge(seen, task, PENALTIES[scores.argmax()] * n_genes)
        weights.append(beta @ axes)
        predicted[unseen, 0] = x[unseen] @ weights[-1] + constant
    return predicted, pd.Series(np.mean(weights, axis=0)[:n_genes], study.data.frame.columns)
