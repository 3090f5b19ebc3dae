"""Cuts a subject out of one image and pastes it on another, with its box and mask."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import cv2
import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from insuray.data.grabcut import grab_cut
from insuray.data.images import Box, Images, Pixels
from insuray.data.marks import box_of, boxes_of
from insuray.errors import suggest
from insuray.hashing import random_stream
from insuray.sources.dcgan import Dcgan
from insuray.sources.render.shots import Shots
from insuray.sources.render.source import Render
from insuray.sources.source import Gan, Inputs, Source
from insuray.store.steps import Output

_MAKERS: dict[str, type[Source]] = {"dcgan": Dcgan, "render": Render}


class Paste(Source):
    objects: Literal["real"] | Dcgan | Render = "real"
    """Where the subjects come from: the real images, or a source, by its kind or with its settings."""
    zoom: float = Field(1.2, ge=1, le=4)
    mirror: bool = True
    needs_every_class: ClassVar[bool] = True

    @field_validator("objects", mode="before")
    @classmethod
    def _by_kind(cls, value: object, info: ValidationInfo) -> object:
        if value == "real" or isinstance(value, Source):
            return value
        tree = value if isinstance(value, dict) else {"kind": value}
        if (kind := str(tree.get("kind"))) not in _MAKERS:
            raise ValueError(
                f"cannot be of the kind '{kind}'. {suggest(kind, ['real', *_MAKERS]).rstrip('.')}"
            )
        if misplaced := sorted(tree.keys() & {"classes", "filter", "keep", "feedback", "tune"}):
            raise ValueError(f"cannot have `{misplaced[0]}`, which is for a source that stands alone")
        return _MAKERS[kind].model_validate(tree, context=info.context)

    def needs_marks(self) -> bool:
        return True

    def generator(self) -> Gan | None:
        return None if self.objects == "real" else self.objects.generator()

    def check(self, size: int, classes: Sequence[str], made: Sequence[str], seen: Sequence[str]) -> None:
        if self.objects != "real":
            self.objects.check(size, classes, made, seen)

    def sample(self, inputs: Inputs, fitted: Output, turn: int) -> Images:
        real, rng = inputs.real, random_stream(inputs.seed, "paste", turn)
        donors = (
            real.of(inputs.classes) if self.objects == "real" else self.objects.sample(inputs, fitted, turn)
        )
        scenery = Shots().negatives(inputs.every_class)
        hosts = real.of(scenery or [label for label in inputs.every_class if label != inputs.positive])
        hosts = hosts[rng.integers(len(hosts), size=len(donors))]
        pasted = [
            _paste(self._placed(donor, rng), host, occupied=not scenery)
            for donor, host in zip(donors.layers, hosts.layers, strict=True)
        ]
        origins = donors.ids if self.objects == "real" else hosts.ids
        return Images(donors.pixels, donors.labels, origins).with_layers(np.stack(pasted))

    def _placed(self, donor: Pixels, rng: np.random.Generator) -> Pixels:
        """The layers of one subject, moved to anywhere that it fits, or that it still spans if it cannot."""
        size, boxes = len(donor), boxes_of(donor[..., 3:])
        box = boxes[rng.integers(len(boxes))] if boxes else Box(0, 0, size, size)
        cut = np.dstack([donor[box.region][..., :4], np.full((box.height, box.width), 255, np.uint8)])
        if self.mirror and rng.random() < 0.5:
            cut = cut[:, ::-1]
        scaled = np.round(np.multiply((box.width, box.height), rng.uniform(1, self.zoom))).astype(int)
        left, top = np.round(rng.random(2) * (size - scaled)).astype(int).tolist()
        cut = np.dstack([cv2.resize(np.ascontiguousarray(part), scaled) for part in np.dsplit(cut, [3])])
        cut = cut[max(-top, 0) :, max(-left, 0) :][:size, :size]
        placed = np.zeros((size, size, 5), np.uint8)
        placed[max(top, 0) :, max(left, 0) :][: len(cut), : cut.shape[1]] = cut
        return placed[..., : donor.shape[2]]


def _paste(subject: Pixels, host: Pixels, occupied: bool) -> Pixels:
    """The host's own subject is painted out first. Its discs would otherwise show where one is missing."""
    behind = np.ascontiguousarray(host[..., :3])
    if occupied:
        hole = np.ascontiguousarray(host[..., 3])
        if subject.shape[2] > 4 and (box := box_of(subject[..., 4])):
            hole = np.zeros_like(hole)
            hole[box.region] = cv2.resize(grab_cut(behind[box.region]), (box.width, box.height))
        behind = np.asarray(cv2.inpaint(behind, cv2.dilate(hole, np.ones((3, 3))), 2, cv2.INPAINT_TELEA))
    # The edge fades inside the mask, since what lies outside it may be black.
    mask = subject[..., 3].astype(np.float32) / 255
    opacity = (mask * cv2.GaussianBlur(mask, (3, 3), 0))[..., None]
    return np.dstack(
        [(behind + opacity * (subject[..., :3] - behind.astype(float))).round(), subject[..., 3:]]
    ).astype(np.uint8)
