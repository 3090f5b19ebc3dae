"""What a study needs from a kind of classifier."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import ClassVar, NamedTuple

from torch import nn

from insuray.data.images import Images, Rows
from insuray.evaluation.metrics import Answers
from insuray.store.steps import Output
from insuray.training.classifier import Lesson, Recipe, predict, train

MOST_PARAMETERS = 500_000_000


class Weights(NamedTuple):
    """Pretrained weights. They are fetched once, by the driver, and reach the workers through the store."""

    identity: object
    fetch: Callable[[], Output]


class Classifier(Recipe):
    """The `classifier` section of a sweep."""

    model: str
    deconvolves: ClassVar[bool] = False
    """Whether it opens with two blocks of convolution, rectifier and 2×2 pooling. Others get Grad-CAM."""
    detects: ClassVar[bool] = False
    """Whether it learns from tiles and their marks, in place of patches."""
    slides: ClassVar[bool] = False
    """Whether it also takes images of any width."""
    answers: ClassVar[type[Answers]] = Answers

    @abstractmethod
    def build(self, size: int, classes: int, pretrained: Output | None) -> nn.Module:
        """A network from (N, 3, size, size) images in [-1, 1] to a logit for each class."""

    def check(self, size: int) -> None:
        """Raise a `UserError` if the network cannot work on images of this size."""

    def seconds_per_image(self, size: int) -> float:
        """About what training on one image takes one core with bfloat16. Used for estimates only."""
        return 2.5e-7 * size**2

    def passes(self, real: int, synthetic: int, scored: int) -> float:
        """How many times those seconds a trial with so many images takes."""
        return self.steps * self.batch_size + scored / 3

    def pretrained_weights(self, size: int) -> Weights | None:
        return None

    def fit(self, network: nn.Module, lesson: Lesson) -> Iterator[float]:
        """Train in place, yielding each step's loss."""
        return train(network, self, lesson)

    def answer(self, network: nn.Module, images: Images, targets: Rows) -> Output:
        """Arrays by image, for `answers` to read. `scores` has the probability of each class."""
        return {"scores": predict(network, images.pixels, self.precision)}
