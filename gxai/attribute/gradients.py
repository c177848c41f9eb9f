"""Methods that take one gradient, at the sample itself."""

from dataclasses import dataclass

from gxai.attribute.method import Batch, Scores, ScoringMethod


@dataclass(frozen=True)
class Saliency(ScoringMethod):
    """The size of the gradient (Simonyan et al., 2013)."""

    name, title, source = "saliency", "saliency", "Simonyan et al., 2013"
    signed = False

    def compute(self, batch: Batch) -> Scores:
        return Scores(batch.probe.gradient(batch.inputs, self.score(batch)).abs_())


@dataclass(frozen=True)
class GradientInput(ScoringMethod):
    """The gradient times the preprocessed value (Shrikumar et al., 2016).

    gxai's classifiers centre each gene, so this compares with the training mean, not with the baseline.
    """

    name, title, source = "gradient-input", "gradient times input", "Shrikumar et al., 2016"

    def compute(self, batch: Batch) -> Scores:
        return Scores(batch.probe.gradient(batch.inputs, self.score(batch)).mul_(batch.inputs))


@dataclass(frozen=True)
class GradCAM(ScoringMethod):
    """The positive part of gradient times activation, after message passing (Selvaraju et al., 2017).

    Each gene keeps its own gradient: an average over genes, as over an image's pixels, would cancel those
    that go up against those that go down. Activations are measured from the baseline's.
    """

    name, title, source = "gradcam", "Grad-CAM", "Selvaraju et al., 2017"
    needs_graph = True
    signed = False

    def compute(self, batch: Batch) -> Scores:
        assert batch.probe.graph is not None
        scores = batch.probe.graph.activation_scores(batch.inputs, batch.baseline.mean, self.score(batch))
        return Scores(scores.clamp(min=0))
