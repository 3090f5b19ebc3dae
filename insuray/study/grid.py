"""Finds the axes of a sweep, and expands them into arms."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from typing import Any, Self, get_args, get_origin

from pydantic import model_validator

from insuray.data.section import Data
from insuray.errors import UserError, suggest
from insuray.models import CLASSIFIERS, classifier_kind
from insuray.models.classifier import Classifier
from insuray.settings import Settings
from insuray.sources import SOURCES
from insuray.sources.source import Source
from insuray.store.mirror import refresh
from insuray.study.arms import NO_SOURCE, Arm, distinct
from insuray.study.document import Document, Tree, assign
from insuray.study.plugins import load_plugins
from insuray.study.sweep import Mix, ProtocolName, Sweep
from insuray.study.validation import validate

MOST_TRIALS = 100_000


class Range(Settings):
    """An axis that a search draws from. It gives whole numbers if both ends are written as such."""

    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("needs a low below its high, and above 0 if log is true")
        return self


class _Protocol(Settings):
    protocol: ProtocolName


class Grid:
    def __init__(self, document: Document) -> None:
        self.document = document
        data = document.tree.get("data")
        self._sizes = data.get("size") if isinstance(data, dict) else None
        tree = assign(document.tree, "data.size", None) if self._sizes is not None else document.tree
        self.sweep = validate(Sweep, tree, "", document.folder)
        for file in self.sweep.plugins:
            refresh(file)
        load_plugins(self.sweep.plugins)
        self.axes: dict[str, list[Any] | Range] = {}
        for key, value in self._settings():
            if isinstance(value, dict) and value.keys() & {"low", "high"}:
                if not self.sweep.search:
                    raise UserError(f"{key} is a range, which needs a `search` section. Or list its values.")
                self.axes[key] = validate(Range, value, key, document.folder)
            elif value == []:
                raise UserError(f"{key} is an empty list. Give it a value, or leave it out.")
            elif _is_axis(key, value):
                self.axes[key] = value

    def pinned(self, values: Mapping[str, object]) -> Grid:
        """The grid with these dotted keys set."""
        tree = reduce(lambda tree, item: assign(tree, *item), values.items(), self.document.tree)
        return Grid(Document(tree, self.document.folder))

    def resolved(self) -> Tree:
        """The sweep after its preset and the command line, with the defaults of the study as a whole."""
        return assign(self.sweep.model_dump(mode="json"), "data.size", self._sizes or self.sweep.data.size)

    @cached_property
    def arms(self) -> list[Arm]:
        """The arms as written, without controls. No axis may be a range."""
        self._refuse_if_huge()
        folder, sweep = self.document.folder, self.sweep
        data = {"rendered": 1} | ({} if self._sizes is None else {"size": self._sizes})
        sizes = [validate(Data, tree, "data", folder).size for tree in _expand(data)]
        protocols = [validate(_Protocol, tree, "", folder) for tree in _expand({"protocol": sweep.protocol})]
        mixes = [validate(Mix, tree, "mix", folder) for tree in _expand(sweep.mix)]
        given = {key for key in ("count", "ratio") if sweep.mix.get(key)}
        if unused := given - {"count" if mix.count else "ratio" for mix in mixes}:
            raise UserError(
                f"mix.{min(unused)} has no effect: fill and add take a count, and other modes a ratio."
            )
        sources: list[tuple[str, Source | None]]
        sources = [(name, source) for name in sweep.sources for source in self._sources(name)]
        arms = []
        for size, protocol, classifier, mix, (name, source) in itertools.product(
            sizes, protocols, self._classifiers(), mixes, sources or [(NO_SOURCE, None)]
        ):
            arm = Arm(size, protocol.protocol, classifier, mix, name, source)
            if not source and not sweep.mix.get("ratio"):
                arm = arm.all_real()
            arms.append(arm if source and mix.adds else arm.without_source())
        return distinct(arms)

    def _settings(self) -> Iterator[tuple[str, Any]]:
        sections = {"classifier": self.sweep.classifier, "mix": self.sweep.mix}
        sections |= {f"sources.{name}": tree for name, tree in self.sweep.sources.items()}
        yield from {"data.size": self._sizes, "protocol": self.sweep.protocol}.items()
        for prefix, tree in sections.items():
            yield from ((f"{prefix}.{key}", value) for key, value in tree.items())

    def _refuse_if_huge(self) -> None:
        def product(prefixes: str | tuple[str, ...]) -> int:
            lists = [axis for key, axis in self.axes.items() if key.startswith(prefixes)]
            return math.prod(len(axis) for axis in lists if isinstance(axis, list))

        count = product(("data.", "protocol", "classifier.", "mix."))
        count *= sum(product(f"sources.{name}.") for name in self.sweep.sources) or 1
        count *= (1 if self.sweep.search else len(self.sweep.seeds)) * (self.sweep.data.folds or 1)
        if count > MOST_TRIALS:
            raise UserError(
                f"The sweep has {count:,} trials, and the limit is {MOST_TRIALS:,}. Shorten an axis."
            )

    def _classifiers(self) -> list[Classifier]:
        trees = _expand({"model": "conv4"} | self.sweep.classifier)
        kinds = [
            classifier_kind(tree["model"]) or _look_up(CLASSIFIERS, tree["model"], "classifier.model")
            for tree in trees
        ]
        known = {key for kind in kinds for key in kind.model_fields}
        classifiers = []
        for kind, tree in zip(kinds, trees, strict=True):
            # On an axis of models, each takes the settings that it has.
            own = {key: value for key, value in tree.items() if key in kind.model_fields or key not in known}
            classifiers.append(validate(kind, own, "classifier", self.document.folder))
        return classifiers

    def _sources(self, name: str) -> list[Source]:
        key, section = f"sources.{name}", self.sweep.sources[name]
        kind = _look_up(SOURCES, section.get("kind"), f"{key}.kind")
        sources = [validate(kind, tree, key, self.document.folder) for tree in _expand(section)]
        return [source.unfiltered() if source.filter == "none" else source for source in sources]


def _is_axis(key: str, value: object) -> bool:
    """A list is an axis, unless the setting itself is a list. Then a list of lists is."""
    if not isinstance(value, list):
        return False
    fields = (
        kind.model_fields.get(key.rpartition(".")[2]) for kind in (*CLASSIFIERS.values(), *SOURCES.values())
    )
    types = (own for field in fields if field for own in (field.annotation, *get_args(field.annotation)))
    return tuple not in map(get_origin, types) or any(isinstance(item, list) for item in value)


def _expand(section: Tree) -> list[Tree]:
    choices = [value if _is_axis(key, value) else [value] for key, value in section.items()]
    return [dict(zip(section, values, strict=True)) for values in itertools.product(*choices)]


def _look_up(kinds: Mapping[str, type[Any]], name: object, key: str) -> type[Any]:
    if not isinstance(name, str) or name not in kinds:
        problem = "is missing" if name is None else f"cannot be {name!r}"
        raise UserError(f"{key} {problem}. {suggest(name, kinds)}")
    return kinds[name]
