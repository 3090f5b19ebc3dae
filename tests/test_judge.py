import numpy as np
import pytest
from scipy import stats
from simulation import NO_GAIN, World

from insuray.evaluation.claims import Claim
from insuray.evaluation.intervals import Estimate, Scores, estimate, verdict, what_would_settle
from insuray.evaluation.scorebook import Judgement, judge
from insuray.results.advice import _answer

STUDIES = 300
ALLOWED = stats.binom.ppf(0.99, STUDIES, 0.05) / STUDIES


@pytest.mark.parametrize("world", NO_GAIN)
def test_a_source_that_adds_nothing_is_rarely_said_to_help_and_intervals_cover(world):
    helps, all_cover, one_covers = NO_GAIN[world].rates(STUDIES)
    assert helps <= 0.05
    assert min(all_cover, one_covers) >= 1 - ALLOWED


def test_a_clear_gain_is_found_and_covered():
    helps, all_cover, _ = World(skill=0.6).rates(STUDIES)
    assert helps > 0.95
    assert all_cover >= 1 - ALLOWED


def test_with_no_noise_from_the_test_set_the_interval_is_that_of_a_paired_t_test():
    gains = np.array([0.01, 0.04, -0.02, 0.03, 0.05])
    found = estimate(Scores(gains, np.tile(gains[:, None], 50)), resolution=0)
    assert found.interval() == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())
    assert found.interval(10) == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval(0.995))


def test_with_no_seed_noise_the_interval_is_that_of_a_t_test_on_the_groups():
    gains = np.random.default_rng(0).normal(size=12)
    without = (gains.sum() - gains) / 11
    found = estimate(Scores(np.full(3, gains.mean()), np.tile(without, (3, 1))), resolution=0)
    assert found.interval() == pytest.approx(stats.ttest_1samp(gains, 0).confidence_interval())


def test_agreeing_on_a_few_images_does_not_show_that_there_is_no_gain():
    same = Scores(np.zeros(5), np.zeros((5, 20)))
    assert judge(estimate(same, 1 / 20), 1, 0.01).verdict == "inconclusive"
    assert judge(estimate(same, 1 / 2000), 1, 0.01).verdict == "no_gain"


def test_one_seed_settles_nothing():
    judged = judge(estimate(Scores(np.array([0.4, np.nan]), np.zeros((2, 99))), 0.01), 1, 0.01)
    assert judged == (0.4, -1, 1, "inconclusive", "more seeds (at least 2)", 1)


@pytest.mark.parametrize(
    ("low", "high", "ruling"),
    [
        (-3, -1, "hurts"),
        (0.1, 0.5, "helps"),
        (-3, 0.9, "no_gain"),
        (0, 0, "no_gain"),
        (-0.1, 1, "inconclusive"),
    ],
)
def test_the_first_rule_that_fits(low, high, ruling):
    assert verdict(low, high, min_gain=1) == ruling


def test_what_would_settle_it_names_the_larger_noise():
    assert what_would_settle(Estimate(0.02, 5, 100, 4e-4, 1e-6), 1, 0.01) == "more seeds (about 22)"
    assert (
        what_would_settle(Estimate(0.02, 5, 100, 1e-6, 4e-4), 1, 0.01)
        == "more test images (about 8 times as many)"
    )


@pytest.mark.parametrize(
    ("own", "against_best", "opening"),
    [
        ("helps", "helps", "Synthetic images help. Use ARM"),
        ("helps", "inconclusive", "Use CONTROL for now"),
        ("helps", "hurts", "Use CONTROL."),
        ("inconclusive", "inconclusive", "Nothing is shown to help"),
        ("inconclusive", "hurts", "Nothing helped"),
        ("no_gain", "no_gain", "Nothing helped"),
    ],
)
def test_synthetic_images_are_advised_only_if_they_beat_the_best_control(own, against_best, opening):
    judged = [Judgement(0, 0, 0, ruling, "more", 5) for ruling in (own, against_best)]
    assert _answer("ARM", "CONTROL", *judged).startswith(opening)


@pytest.mark.parametrize(
    ("expect", "outcomes"),
    [("above", "rcic"), ("below", "cric"), ("not_below", "rcir")],
)
def test_claims_follow_from_their_intervals(expect, outcomes):
    intervals = [(0.02, 0.05), (-0.05, -0.02), (-0.03, 0.03), (-0.005, 0.005)]
    assert "".join(Claim(says="", expect=expect).outcome(*each, 0.01)[0] for each in intervals) == outcomes


def test_a_claim_is_the_mean_gain_of_the_arms_that_it_picks(lab):
    claims = "claims=[{says: a, arms: {ratio: {low: 100%}}}, {says: b, arms: {ratio: 2}, than: {ratio: 0.5}}]"
    lab.run("mix.ratio=[0.5, 1, 2]", "classifier.lr=0.05", claims)
    gain = lab.table("verdicts").query("metric == 'accuracy'").set_index("ratio")["effect"]
    assert gain.nunique() > 1
    assert lab.table("claims")["effect"].tolist() == pytest.approx(
        [(gain[1] + gain[2]) / 2, gain[2] - gain[0.5]]
    )
