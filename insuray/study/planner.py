"""Turns an arm, a seed and a fold into steps, and refuses what cannot be run."""

import itertools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from insuray.data.dataset import Dataset
from insuray.data.images import Rows, first_of_each
from insuray.data.splits import draw_order
from insuray.errors import UserError, suggest
from insuray.evaluation.features import EXTRACTORS
from insuray.hashing import derive_seed, digest
from insuray.models.classifier import Classifier
from insuray.sources.filters import kept_count
from insuray.sources.render.source import Render
from insuray.sources.source import Source
from insuray.store.steps import Store
from insuray.study.arms import Arm
from insuray.study.by_label import ByLabel
from insuray.study.features import BLOCK, Describer
from insuray.study.imports import Imports, files_key, read_imports
from insuray.study.pools import Draw, Turn
from insuray.study.probing import Probe, Series
from insuray.study.quality import Inspect, Views
from insuray.study.shelves import Catalogue
from insuray.study.sifting import Confidence, Delta, Novelty, Realism
from insuray.study.steps import Fetch, Selection, Step
from insuray.study.synthesis import Feed, Fit, Sample
from insuray.study.trials import Model, Training, Trial
from insuray.training.batches import Blend

Counts = dict[str, int]
_MOST_ROUNDS, _FEEDBACK_SCENES = 20, 16


class Planner:
    def __init__(self, dataset: Dataset, store: Store, extractors: Mapping[str, Fetch]) -> None:
        self.dataset, self.store = dataset, store
        self.catalogue = Catalogue(dataset.positive)
        self.imports: dict[str, Imports] = {}
        self.describers = {
            name: Describer(EXTRACTORS[name], fetch, self._real) for name, fetch in extractors.items()
        }
        self._labels, self._ids = (dataset.table[column].to_numpy(str) for column in ("label", "id"))
        self._train = [dataset.rows("train", fold) for fold in range(dataset.folds)]
        self._available = [Counter(self._labels[rows].tolist()) for rows in self._train]
        self._scored = [dataset.scored(fold) for fold in range(dataset.folds)]
        self._orders: dict[tuple[int, int], Rows] = {}
        self._weights: dict[str, Fetch | None] = {}

    def trial(self, arm: Arm, seed: int, fold: int) -> Trial:
        arm.classifier.check(arm.size)
        real, synthetic = self._counts(arm, fold)
        marked, classes, positive = arm.classifier.detects, self.dataset.classes, self.dataset.positive
        training = Training(
            arm.classifier,
            self._pretrained(arm.classifier, arm.size),
            classes,
            self._real(arm.size, self._subset(real, seed, fold), marked),
            seed,
            None if positive is None else classes.index(positive),
        )
        if arm.settings and any(synthetic.values()):
            draw = self.draw(arm, training, synthetic, fold)
            training = replace(training, synthetic=draw, blend=Blend(arm.mix.weight, arm.mix.finish))
        return Trial(
            training,
            {split: self._real(arm.size, rows, marked) for split, rows in self._scored[fold].items()},
        )

    def examples(self, size: int, labels: Sequence[str], count: int) -> Selection:
        """A few validation images of these classes, to show."""
        rows = self._scored[0]["val"]
        rows = rows[np.isin(self._labels[rows], labels)]
        return self._real(size, rows[draw_order(self._ids[rows].tolist(), 0)][:count])

    def by_label(self, training: Training, draw: Draw) -> ByLabel:
        return ByLabel(training, draw, self._real(training.real.size, self._scored[0]["val"]))

    def inspect(self, turn: Turn, extractors: Collection[str] = EXTRACTORS) -> Inspect:
        real = turn.sample.feed.real
        rows = self._scored[0]["val"]
        held_out = self._real(real.size, rows[draw_order(self._ids[rows].tolist(), 0)][:BLOCK])
        views = {
            name: Views(
                describer.synthetic(turn.sample, min(BLOCK, turn.count)),
                describer.real(
                    real.size, real.rows if describer.extractor.finds_neighbours else real.rows[:BLOCK]
                ),
                describer.real(real.size, held_out.rows),
            )
            for name, describer in self.describers.items()
            if name in extractors
        }
        return Inspect(turn, held_out, views)

    def _counts(self, arm: Arm, fold: int) -> tuple[Counts, Counts]:
        """The real and the synthetic images of each class."""
        available = self._available[fold]
        real, synthetic, generated = {}, {}, self._generated(arm)
        for label, count in sorted(available.items()):
            real[label], wanted = arm.mix.counts(count)
            if isinstance(arm.mix.real, int) and arm.mix.real > count:
                raise UserError(
                    f"mix.real asks for {arm.mix.real} images of each class, but '{label}' has {count} to "
                    "train on. Ask for fewer, or for a share such as 50%."
                )
            if real[label] < 1:
                raise UserError(
                    f"Replacing {arm.mix.ratio:.0%} of mix.real {arm.mix.real} leaves no real image of "
                    f"'{label}'. Lower mix.ratio, or raise mix.real."
                )
            if label in generated:
                synthetic[label] = wanted
            elif arm.settings and arm.protocol == "paper":  # Real negatives keep up with the positives.
                real[label] = min(real[label] + wanted, count)
        return real, synthetic

    def _generated(self, arm: Arm) -> tuple[str, ...]:
        classes, positive = self.dataset.classes, self.dataset.positive
        if not arm.settings:
            return ()
        if arm.settings.classes:
            for label in sorted(set(arm.settings.classes) - set(classes)):
                raise UserError(
                    f"sources.{arm.source}.classes: no class is '{label}'. {suggest(label, classes)}"
                )
            return tuple(sorted(set(arm.settings.classes)))
        return (positive,) if arm.protocol == "paper" and positive else classes

    def draw(self, arm: Arm, training: Training, wanted: Counts, fold: int) -> Draw:
        """So many images from the arm's source, for a `training` that has none yet."""
        source = arm.settings
        assert source
        feed, gan = self._feed(arm, source, training, fold), source.generator()
        fit: Step | None = (
            Fit(gan, replace(feed, source=gan), self._pretrained(gan, arm.size))
            if gan
            else self._pretrained(source, arm.size)
        )
        aimed, may_leak = isinstance(source, Render) and source.feedback, arm.protocol == "paper"
        per_turn, even = Counter(self._labels[feed.real.rows].tolist()), bool(arm.mix.count)
        if even:
            per_turn = Counter(dict.fromkeys(per_turn, max(per_turn.values())))
        items = self.imports[files_key(source)].items
        stock = Counter(items[row].label for row in feed.imported.rows) if source.hands_on_imports else None
        turns: list[Turn] = []
        supplied = Counter[str]()
        for index in itertools.count():
            if not (short := [label for label, count in wanted.items() if supplied[label] < count]):
                break
            counts = {label: per_turn[label] for label in feed.classes}
            if stock is not None:
                counts = {label: max(0, min(n, stock[label] - index * n)) for label, n in counts.items()}
            for label in (label for label in short if not counts[label]):
                raise self._too_few(arm, source, label, wanted[label], supplied[label])
            if aimed and turns:
                so_far = Draw(tuple(turns), dict(supplied), may_leak)
                fit = self._feedback(arm.source, feed, replace(training, synthetic=so_far), index)
            supplied.update({label: kept_count(count, source.keep) for label, count in counts.items()})
            sample, count = Sample(feed, fit, index, even), sum(counts.values())
            turns.append(Turn(sample, count, self._scoring(source, sample, count, training), source.keep))
        return Draw(turns, wanted, may_leak, aimed)

    def _feedback(self, name: str, feed: Feed, training: Training, turn: int) -> Probe:
        if turn > _MOST_ROUNDS:
            raise UserError(f"sources.{name}.feedback is limited to {_MOST_ROUNDS} rounds. Lower mix.ratio.")
        assert isinstance(feed.source, Render)
        labels = np.resize(feed.source.subjects(feed.classes), _FEEDBACK_SCENES).tolist()
        return Probe(
            Model(training), Series(feed.source, labels, training.classes, feed.real.size, "feedback")
        )

    def _too_few(self, arm: Arm, source: Source, label: str, wanted: int, supplied: int) -> UserError:
        passing = "" if source.filter == "none" else " that would pass its filter"
        fix = "Ask for fewer" if supplied else f"List its classes in sources.{arm.source}.classes"
        return UserError(
            f"The mix needs {wanted} images of '{label}' from the source '{arm.source}', "
            f"which has {supplied}{passing}. {fix}, or add images. "
            + " ".join(self.imports[files_key(source)].notes)
        )

    def _feed(self, arm: Arm, source: Source, training: Training, fold: int) -> Feed:
        classes, rows, every = self._generated(arm), training.real.rows, self.dataset.classes
        try:
            source.check(arm.size, every, classes, classes if arm.protocol == "paper" else every)
        except ValueError as error:
            raise UserError(f"sources.{arm.source} {error}.") from None
        if arm.protocol == "paper":  # The source gets every training image of its classes.
            everything = {label: self._available[fold][label] for label in classes}
            others = rows[~np.isin(self._labels[rows], classes) & source.needs_every_class]
            rows = np.concatenate(
                [self._subset(everything, derive_seed(training.seed, "paper"), fold), others]
            )
        if arm.classifier.detects and source.hands_on_imports:
            raise UserError(f"sources.{arm.source} has no boxes, which a detector needs. Leave it out.")
        if source.generator() and np.isin(self._labels[rows], classes).sum() < 2:
            raise UserError(
                f"sources.{arm.source} needs at least two real images to train on. Raise mix.real."
            )
        if (key := files_key(source)) not in self.imports:
            self.imports[key] = read_imports(arm.source, source, self.dataset, self.store)
        imported = self.catalogue.select(
            key, self.imports[key].items, arm.size, self.imports[key].usable[fold]
        )
        real = self._real(arm.size, rows, arm.classifier.detects or source.needs_marks())
        return Feed(source, real, imported, classes, training.seed, every, self.dataset.positive)

    def _scoring(self, source: Source, sample: Sample, count: int, training: Training) -> Step | None:
        if source.filter == "confidence":
            return Confidence(sample, Model(training))
        if source.filter == "realism":
            describer, real = self.describers["dinov2"], sample.feed.real
            return Realism(sample, describer.synthetic(sample, count), describer.real(real.size, real.rows))
        if source.filter == "delta":
            return Delta(sample)
        return Novelty(sample) if source.filter == "copy" else None

    def _subset(self, counts: Counts, seed: int, fold: int) -> Rows:
        if (seed, fold) not in self._orders:
            rows = self._train[fold]
            self._orders[seed, fold] = rows[draw_order(self._ids[rows].tolist(), seed)]
        order = self._orders[seed, fold]
        return order[first_of_each(self._labels[order], counts)]

    def _real(self, size: int, rows: Rows, marked: bool = False) -> Selection:
        return self.catalogue.select("real", self.dataset.items, size, rows, marked)

    def _pretrained(self, network: Classifier | Source, size: int) -> Fetch | None:
        """Kept by settings, since finding weights in a folder means reading them."""
        if (key := digest(network.model_dump(mode="json"), size)) not in self._weights:
            weights = network.files() if isinstance(network, Source) else network.pretrained_weights(size)
            self._weights[key] = Fetch(weights) if weights else None
        return self._weights[key]
