"""A study, and the plan of steps that it comes to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from insuray.data.dataset import Dataset, split_items
from insuray.data.images import Rows
from insuray.data.reading import Reader, Reading
from insuray.errors import UserError
from insuray.evaluation.alarms import AlarmAnswers
from insuray.evaluation.claims import SELF_TESTS
from insuray.evaluation.features import EXTRACTORS
from insuray.evaluation.metrics import Answers, Metric
from insuray.models.classifier import Classifier
from insuray.sources.domain_labels import read_domain_labels
from insuray.sources.fonts.source import window_items
from insuray.sources.render.files import rendered_items
from insuray.store.mirror import refresh
from insuray.store.steps import Store
from insuray.study.arms import Arm, distinct, with_controls
from insuray.study.by_label import ByLabel
from insuray.study.document import Document
from insuray.study.grid import Grid
from insuray.study.picking import check_claims
from insuray.study.planner import Planner
from insuray.study.pools import Draw
from insuray.study.probing import Look, Series, Views
from insuray.study.quality import Inspect
from insuray.study.search import Searching, corners
from insuray.study.selftest import SelfTesting
from insuray.study.steps import Fetch, Step
from insuray.study.sweep import SelfTest, Sensitivity, Sweep
from insuray.study.trials import Model, Trial

_SHOWN, _MOST_VIEWED = 9, 4


class Cell(NamedTuple):
    """One run of an arm. Cells that would train alike share a trial."""

    arm: Arm
    seed: int
    fold: int
    trial: Trial

    @property
    def draw(self) -> Draw | None:
        return synthetic if isinstance(synthetic := self.trial.training.synthetic, Draw) else None


@dataclass(frozen=True)
class Plan:
    arms: Sequence[Arm]
    cells: Sequence[Cell]
    inspections: Mapping[str, Inspect] = field(default_factory=dict)
    """By pool."""
    looks: Mapping[str, Look] = field(default_factory=dict)
    """By trial."""
    views: Mapping[str, Views] = field(default_factory=dict)
    """By arm."""
    self_tests: Mapping[str, SelfTesting] = field(default_factory=dict)
    """By trial."""
    by_label: Mapping[str, ByLabel] = field(default_factory=dict)
    """By pool, for its largest draw."""

    @cached_property
    def trials(self) -> dict[str, Trial]:
        return {cell.trial.name: cell.trial for cell in self.cells}

    def wanted(self) -> list[Step]:
        parts = self.trials, self.inspections, self.looks, self.views, self.self_tests, self.by_label
        return [step for part in parts for step in part.values()]


class Study:
    """A sweep on its data. Making one refuses all that can be known to be wrong from the two."""

    def __init__(self, document: Document, store: Store) -> None:
        self.grid, self.store = Grid(document), store
        self.sweep = self.grid.sweep
        self.arms = corners(self.grid).arms
        for arm in self.arms:
            arm.classifier.check(arm.size)
        _require_rounds(self.arms)
        self.classifier = _one_task(self.arms, self.sweep)
        """Any of them, since all answer alike."""
        sections = {
            id(own): own for arm in self.arms for own in (self.sweep, arm.classifier, arm.settings) if own
        }
        for path in sorted({path for section in sections.values() for path in section.paths()}):
            refresh(path)
        self.dataset = self._read()
        check_claims(self.sweep.claims, [*self.dataset.test_sets, *SELF_TESTS])
        file = self.sweep.domain_labels
        self.domain_labels = read_domain_labels(file, self.dataset.items) if file else []
        self.notes = list(self.dataset.notes)
        self.arms = distinct(map(self._usable, self.arms))
        wanted = set(EXTRACTORS) if self.sweep.quality.measure and self.sweep.sources else set()
        wanted |= {"dinov2"} if any(map(_needs_dinov2, self.arms)) else set()
        self.extractors = {
            name: Fetch(EXTRACTORS[name].weights(self.sweep.quality.weights)) for name in sorted(wanted)
        }
        self.planner = Planner(self.dataset, store, self.extractors)

    @cached_property
    def axes(self) -> list[str]:
        """The sweep's own, and the settings in which a baseline differs from its arm."""
        added = [
            f"sources.{arm.source}.{key}"
            for arm in self.arms
            for baseline in (
                arm.settings.baselines().values() if arm.settings and self.sweep.controls else ()
            )
            for key, value in baseline
            if value != getattr(arm.settings, key) and key != "keep"
        ]
        return list(dict.fromkeys([*self.grid.axes, *added]))

    def all_notes(self) -> list[str]:
        return [*self.notes, *(note for imports in self.planner.imports.values() for note in imports.notes)]

    def go_without(self, extractor: str, reason: str) -> None:
        self.notes.append(f"Skipped {EXTRACTORS[extractor].serves}. {reason}")
        del self.extractors[extractor], self.planner.describers[extractor]
        if extractor == "dinov2" and self.sweep.search and any(map(_needs_dinov2, self.arms)):
            raise UserError(f"A search cannot leave out its realism filter. {reason}")

    def searching(self) -> Searching | None:
        if not self.sweep.search:
            return None
        step = Searching(
            self.sweep.search, self.grid, self.planner, self.answers(self.dataset.rows("val")), self.metric
        )
        step.check()
        return step

    def plan(self, arms: Sequence[Arm]) -> Plan:
        arms = (
            with_controls(arms) if self.sweep.controls else sorted(arms, key=lambda arm: bool(arm.settings))
        )
        arms = [arm for arm in arms if "dinov2" in self.extractors or not _needs_dinov2(arm)]
        if not arms:
            raise UserError(f"Every arm uses the realism filter. {self.notes[-1]}")
        cells, inspections, keeps = [], {}, self.sweep.keep_weights or bool(self.sweep.sensitivity)
        # Seed by seed, so that one more seed leaves the earlier ones' blocks of features as they were.
        for seed in self.sweep.seeds:
            for fold in range(self.dataset.folds):
                for arm in arms:
                    trial = replace(self.planner.trial(arm, seed, fold), keeps=keeps)
                    cells.append(cell := Cell(arm, seed, fold, trial))
                    if self.sweep.quality.measure and cell.draw and cell.draw.pool not in inspections:
                        inspections[cell.draw.pool] = self.planner.inspect(cell.draw.turns[0])
        tested = [cell for cell in cells if cell.draw and cell.arm.protocol == "paper"]
        settings = self.sweep.self_test
        tests = {cell.trial.name: self._self_test(cell, settings) for cell in tested if settings}
        by_label = {
            cell.draw.pool: self.planner.by_label(cell.trial.training, cell.draw)
            for cell in sorted(cells, key=lambda cell: len(cell.draw or ()))
            if cell.draw and self.sweep.quality.by_label
        }
        by_label = {cell.draw.pool: by_label[cell.draw.pool] for cell in cells if cell.draw and by_label}
        plan = Plan(arms, cells, inspections, self_tests=tests, by_label=by_label)
        return self._probed(plan, self.sweep.sensitivity) if self.sweep.sensitivity else plan

    def _self_test(self, cell: Cell, settings: SelfTest) -> SelfTesting:
        assert cell.draw
        training, supply, existing = cell.trial.training, None, None
        if settings.images:
            wanted = dict.fromkeys(cell.draw.counts, settings.images)
            supply = self.planner.draw(cell.arm, replace(training, synthetic=None), wanted, cell.fold)
        if settings.finetune:
            existing = Model(self.planner.trial(cell.arm.all_real(), cell.seed, cell.fold).training)
        return SelfTesting(settings, training, supply, existing)

    def _probed(self, plan: Plan, settings: Sensitivity) -> Plan:
        """With every trial's sensitivity, and views inside the last arm of the first few classifiers."""
        classes, positive = self.dataset.classes, self.dataset.positive
        labels = [positive] if positive else settings.subjects(classes) or classes[:1]
        try:
            settings.require(classes, labels)
        except ValueError as error:
            raise UserError(f"sensitivity {error}.") from None

        @cache
        def series(size: int, plain: bool = False) -> Series:
            own = settings.model_copy(update={"background": "plain"}) if plain else settings
            scenes = np.resize(labels, _SHOWN if plain else settings.scenes).tolist()
            return Series(own, scenes, classes, size, "sensitivity")

        firsts = {cell.arm.name: cell for cell in reversed(plan.cells)}
        shown = {(arm.size, arm.with_augment("none").classifier): firsts[arm.name] for arm in plan.arms}
        views = {
            arm.name: Views(
                trial, series(arm.size, plain=True), self.planner.examples(arm.size, labels, _SHOWN)
            )
            for arm, _, _, trial in list(shown.values())[:_MOST_VIEWED]
        }
        looks = {cell.trial.name: Look(cell.trial, series(cell.arm.size)) for cell in plan.cells}
        return replace(plan, looks=looks, views=views)

    def answers(self, rows: Rows) -> Answers:
        classes, positive, part = self.dataset.classes, self.dataset.positive, self.dataset.table.iloc[rows]
        targets = np.searchsorted(classes, part["label"].to_numpy(str))
        groups = np.unique(part["group"].to_numpy(str), return_inverse=True)[1]
        index = None if positive is None else classes.index(positive)
        return (AlarmAnswers if self._alarms else self.classifier.answers)(
            targets, groups, len(classes), index
        )

    @cached_property
    def _alarms(self) -> bool:
        """Whether `caught` is measured: where it is asked for, or the positive class is a rare one."""
        positive, counts = self.dataset.positive, self.dataset.table["label"].value_counts()
        asked = "caught" in (self.sweep.verdicts.metric, *(claim.metric for claim in self.sweep.claims))
        if asked and (not positive or self.classifier.detects):
            raise UserError("`caught` is a classifier's measure of one class. Name that with data.positive.")
        return asked or bool(positive and not self.classifier.detects and counts.max() > 2 * counts[positive])

    @cached_property
    def metric(self) -> Metric:
        """What arms are chosen on. Where a class is rare, accuracy would reward ignoring it."""
        if self.sweep.verdicts.metric != "auto":
            return self.sweep.verdicts.metric
        if self.classifier.detects:
            return "box_map"
        support = self.answers(self.dataset.rows("val")).support
        return "balanced_accuracy" if support.max() > 2 * support.min() else "accuracy"

    def _usable(self, arm: Arm) -> Arm:
        """The arm, or its control if its source is optional and does not suit the data."""
        if arm.settings and arm.settings.optional:
            classes = self.dataset.classes
            try:
                arm.settings.check(arm.size, classes, arm.settings.classes or classes, classes)
            except ValueError as error:
                self.notes = [*dict.fromkeys([*self.notes, f"Left out sources.{arm.source}, which {error}."])]
                return arm.without_source()
        return arm

    def _read(self) -> Dataset:
        data = self.sweep.data
        reader = Reader(self.store, data.positive, data.negative, self.classifier.detects)
        if not data.path:
            draw = window_items if data.draws == "windows" else rendered_items
            return split_items(Reading(draw(data.rendered), []), data, reader)
        if Path(self.store.folder.root).is_relative_to(data.path):
            raise UserError(
                f"--out lies inside the data, {data.path}, and would be read as a class. Name another."
            )
        return split_items(reader.read(data.path, data.boxes, data.format), data, reader)


def _one_task(arms: Sequence[Arm], sweep: Sweep) -> Classifier:
    first = arms[0].classifier
    if any(arm.classifier.detects != first.detects for arm in arms):
        raise UserError("A detector learns from tiles, and a classifier from patches. Give each a sweep.")
    if first.detects and (sweep.sensitivity or not sweep.data.path):
        raise UserError("A detector takes neither `sensitivity` nor data.rendered. Leave that out.")
    for metric in {sweep.verdicts.metric, *(claim.metric for claim in sweep.claims)} & {*get_args(Metric)}:
        if metric not in (*first.answers.metrics, "caught"):
            raise UserError(f"{metric} is a measure of detectors. Set classifier.model to mask_rcnn.")
    return first


def _require_rounds(arms: Sequence[Arm]) -> None:
    aimed = [arm for arm in arms if arm.value(f"sources.{arm.source}.feedback")]
    if aimed and all(
        arm.mix.mode == "expand" and arm.settings and arm.mix.ratio <= arm.settings.keep for arm in aimed
    ):
        raise UserError(
            f"sources.{aimed[0].source}.feedback starts once there is a render for each real image, and no "
            "arm has more. Add a mix.ratio above 1."
        )


def _needs_dinov2(arm: Arm) -> bool:
    return arm.settings is not None and arm.settings.filter == "realism"
