"""Networks. A new classifier is a `Classifier` in a file of its own, and a line here."""

from insuray.models.backbones import BACKBONES, TIMM, Backbone
from insuray.models.classifier import Classifier
from insuray.models.conv4 import Conv4
from insuray.models.detector import Detector
from insuray.models.frozen import Frozen
from insuray.models.shallow import Conv2, Conv2Before, LeNet
from insuray.models.sliding import Sliding
from insuray.models.vgg import Vgg19

CLASSIFIERS: dict[str, type[Classifier]] = {
    "conv4": Conv4,
    "conv2": Conv2,
    "conv2_before": Conv2Before,
    "lenet": LeNet,
    "vgg19": Vgg19,
    "sliding": Sliding,
    "frozen": Frozen,
    "mask_rcnn": Detector,
    **dict.fromkeys(BACKBONES, Backbone),
}


def classifier_kind(model: object) -> type[Classifier] | None:
    return Backbone if str(model).startswith(TIMM) else CLASSIFIERS.get(str(model))
