"""Networks. A new classifier is a `Classifier` in a file of its own, and a line here."""

from insuray.models.backbones import BACKBONES, Backbone
from insuray.models.classifier import Classifier
from insuray.models.conv4 import Conv4

CLASSIFIERS: dict[str, type[Classifier]] = {"conv4": Conv4, **dict.fromkeys(BACKBONES, Backbone)}
