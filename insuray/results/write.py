"""Writes every table of a study that has been run."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

import pandas as pd

from insuray.errors import some
from insuray.results.advice import advise
from insuray.results.axes import describe_arms
from insuray.results.by_label import label_tables
from insuray.results.changes import change_tables
from insuray.results.claims import claim_table
from insuray.results.classes import class_tables, pr_curves
from insuray.results.detections import detection_tables
from insuray.results.domains import domain_tables, find_sortings, merge_notes
from insuray.results.gans import gan_notes, gan_tables, tuning_table
from insuray.results.measures import Measures
from insuray.results.pictures import picture_table
from insuray.results.pools import find_pools, image_names, pool_table, quality_tables, synthetic_table
from insuray.results.probes import load_looks, probe_tables
from insuray.results.recommendation import Recommendation, recommend
from insuray.results.record import arm_table, search_table, study_table
from insuray.results.scoring import score_trials
from insuray.results.selftests import self_test_table
from insuray.results.verdicts import verdict_table
from insuray.store.tables import write_tables
from insuray.study.plan import Plan
from insuray.study.run import Run

_UNFINISHED = "The study has not ended, so it gives no advice yet."


@dataclass(frozen=True)
class Summary:
    counts: dict[str, int]
    recommendation: Sequence[str]
    notes: Sequence[str]


def write_results(run: Run, plan: Plan, pending: Set[str] = frozenset()) -> Summary:
    """While steps are `pending`, the tables hold what there is so far, and give no advice."""
    study, axes = run.study, run.study.axes
    arms = describe_arms(plan, axes)
    scoring = score_trials(study, plan, arms, run.failures, pending)
    verdicts = verdict_table(plan.arms, arms, scoring.book, study.sweep.verdicts.min_gain)
    recommendation = recommend(study, plan.arms, scoring.grid, scoring.book)
    if pending:
        recommendation = Recommendation(None, None)
    advice = [_UNFINISHED] if pending else list(advise(study, recommendation, scoring.grid, verdicts))
    pools, names = find_pools(study, plan), image_names(study)
    sortings = find_sortings(study, pools)
    looks = load_looks(study.store, plan)
    copies = [pair for imports in study.planner.imports.values() for pair in imports.copies]
    tables = {
        "images": study.dataset.table,
        "arms": arm_table(plan, arms, axes),
        "grid": scoring.grid,
        "trials": scoring.grid[scoring.grid["status"] != "pending"].drop_duplicates("trial"),
        "learning": scoring.learning,
        **change_tables(run, plan, scoring.book, recommendation.chosen),
        "verdicts": verdicts,
        "recommendation": recommendation.table(),
        "search": search_table(study.searching(), run.candidates),
        **class_tables(scoring.book, study.dataset.classes),
        "pr_curves": pr_curves(study, plan, scoring.book, recommendation.arms()),
        "pools": pool_table(pools, arms),
        "synthetic": synthetic_table(study, pools, names),
        "copies": pd.DataFrame(copies, columns=["path", "image"]),
        **quality_tables(study, plan, names),
        **label_tables(study.store, plan),
        **domain_tables(sortings, names),
        **gan_tables(study.store, pools),
        **probe_tables(study.store, plan, looks),
        "pictures": picture_table(study, plan, pools, sortings, run.shelves if pools else {}),
        "tuning": tuning_table(run.tuning, study),
        "self_tests": self_test_table(study, plan),
        **detection_tables(run, plan, recommendation.arms()),
    }
    tables["claims"] = claim_table(Measures(study, plan, scoring, sortings, looks, tables))
    notes = [
        *_notes(run, plan, tables["quality"]),
        *merge_notes(sortings),
        *gan_notes(tables["gans"], tables["pools"]),
    ]
    tables["notes"] = pd.DataFrame({"note": pd.Series(notes, dtype="string")})
    # It comes last, so that a reader who sees a new one sees the others new too.
    tables["study"] = study_table(study, advice, recommendation.advised(), partial=bool(pending))
    write_tables(study.store.folder, tables)
    failed, attempted = (len(plan.trials.keys() & names) for names in (run.failures.keys(), run.attempted))
    counts = {
        "trials": len(plan.trials),
        "ran": attempted - failed,
        "reused": len(plan.trials) - attempted,
        "failed": failed,
    }
    return Summary(counts, advice, notes)


def _notes(run: Run, plan: Plan, quality: pd.DataFrame) -> list[str]:
    study = run.study
    notes = study.all_notes()
    for what, steps in (
        ("trials", plan.trials.values()),
        ("quality measurements", [*plan.inspections.values(), *plan.by_label.values()]),
        ("tests on generated images", plan.self_tests.values()),
        ("sensitivity measurements", [*plan.looks.values(), *plan.views.values()]),
    ):
        if problems := [run.failures[step.name] for step in steps if step.name in run.failures]:
            notes.append(f"{len(problems)} {what} failed. {some(dict.fromkeys(problems), 2)}")
    unmeasured = [pool for pool, step in plan.inspections.items() if study.store.has(step.name)]
    if count := len(set(unmeasured) - set(quality["pool"])):
        notes.append(
            f"Skipped image quality for {count} pools: it needs 6 synthetic, 6 real and 6 validation images."
        )
    if study.classifier.detects and not all(
        item.mask or item.outlines for item in study.dataset.items if item.label == study.dataset.positive
    ):
        notes.append(
            "Masks that were not given are cut from the boxes by GrabCut, and mask AP is against those."
        )
    if study.sweep.domain_labels and not study.domain_labels:
        notes.append(f"Skipped domain error: {study.sweep.domain_labels.name} lists no image of this data.")
    return notes
