"""An arm is one way to train. It is run once for each seed and fold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from insuray.hashing import digest
from insuray.models.classifier import Classifier
from insuray.sources.source import Source
from insuray.study.sweep import Mix, ProtocolName

NO_SOURCE = "none"


@dataclass(frozen=True)
class Arm:
    size: int
    protocol: ProtocolName
    classifier: Classifier
    mix: Mix
    source: str = NO_SOURCE
    settings: Source | None = None

    @cached_property
    def name(self) -> str:
        return f"arm-{digest(self.settings_in_full())}"

    def settings_in_full(self) -> dict[str, object]:
        """As a sweep would give them, with every default."""
        return {
            "data": {"size": self.size},
            "protocol": self.protocol,
            "classifier": self.classifier.model_dump(mode="json"),
            "mix": self.mix.model_dump(mode="json"),
            "sources": {self.source: self.settings.model_dump(mode="json")} if self.settings else {},
        }

    def value(self, key: str) -> object:
        """The setting with this dotted key, or None if it does not apply to the arm."""
        section, _, setting = key.rpartition(".")
        holders = {"classifier": self.classifier, "mix": self.mix, f"sources.{self.source}": self.settings}
        value = getattr((holders | {"": self, "data": self}).get(section), setting, None)
        return str(value) if isinstance(value, Source) else value

    def without_source(self) -> Arm:
        """The same real images, and nothing else."""
        control = replace(self, source=NO_SOURCE, settings=None)._mixed(weight=None, finish=0.0)
        return control if self.mix.mode == "replace" else control._mixed(ratio=0.0, count=None)

    def all_real(self) -> Arm:
        return self.without_source()._mixed(ratio=0.0)

    def _mixed(self, **changes: object) -> Arm:
        return replace(self, mix=self.mix.model_copy(update=changes))

    def with_augment(self, augment: str) -> Arm:
        return replace(self, classifier=self.classifier.model_copy(update={"augment": augment}))

    def baselines(self) -> dict[str, Arm]:
        """What the arm gets a verdict against. Each has the arm's own classifier and augmentation."""
        if self.settings is None:
            return {}
        baselines = {"real": self.without_source()}
        if self.mix.mode == "replace":
            baselines["all_real"] = self.all_real()
        return baselines | {
            name: replace(self, settings=plain) for name, plain in self.settings.baselines().items()
        }

    def controls(self) -> list[Arm]:
        """Its real images with no augmentation, and with the ordinary one."""
        plain = [self.without_source(), self.all_real()]
        return distinct(arm.with_augment(augment) for arm in plain for augment in ("none", "standard"))


def with_controls(arms: Sequence[Arm]) -> list[Arm]:
    controls = [control for arm in arms for control in arm.controls()]
    return distinct([*controls, *(baseline for arm in arms for baseline in arm.baselines().values()), *arms])


def distinct(arms: Iterable[Arm]) -> list[Arm]:
    return list({arm.name: arm for arm in arms}.values())
