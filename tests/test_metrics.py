import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from insuray.evaluation.metrics import Answers
from insuray.evaluation.scorebook import Scorebook
from insuray.evaluation.worth import worth
from insuray.results.classes import _precisions, class_tables

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
cases = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=4, max_size=30).map(np.array)


def expected(truth, said, positive):
    labels = None if positive is None else [positive]
    return [
        metrics.accuracy_score(truth, said),
        metrics.f1_score(truth, said, labels=labels, average="macro", zero_division=0),
        metrics.balanced_accuracy_score(truth, said),
    ]


@given(cases, st.sampled_from([None, 1]))
def test_metrics_agree_with_scikit_learn_with_and_without_each_group(case, positive):
    (truth, said), groups = case.T, np.arange(len(case)) % 3
    answers = Answers(truth, groups, 3, positive)
    assert answers.score(said[None]) == pytest.approx(expected(truth, said, positive))
    for group, scores in enumerate(answers.score_without_each_group(said[None]).T):
        assert scores == pytest.approx(expected(truth[groups != group], said[groups != group], positive))


def test_several_evaluations_give_the_mean_of_their_scores():
    answers, said = (
        Answers(np.array([0, 1, 1, 1]), np.arange(4), 2, 1),
        np.array([[0, 1, 1, 1], [1, 0, 0, 1]]),
    )
    assert answers.score(said).tolist() == pytest.approx([(1 + 0.25) / 2, (1 + 0.4) / 2, (1 + 1 / 6) / 2])


@given(cases)
def test_tables_by_class_agree_with_scikit_learn(case):
    truth, said = case.T
    book = Scorebook({"test": Answers(truth, np.arange(len(truth)), 3, None)}, [0])
    book.predicted["arm", "test"][0] = said[None]
    tables = class_tables(book, "abc")
    scores = metrics.precision_recall_fscore_support(
        truth, said, labels=range(3), average=None, zero_division=0
    )
    assert (
        pytest.approx(np.array(scores))
        == tables["classes"][["precision", "recall", "f_measure", "images"]].to_numpy().T
    )
    matrix = metrics.confusion_matrix(truth, said, labels=range(3))
    assert tables["confusions"]["images"].tolist() == matrix[matrix > 0].tolist()


@given(cases.filter(lambda case: (case[:, 0] == 0).any()))
def test_pr_curves_agree_with_scikit_learn(case):
    truth, scores = case[:, 0] == 0, case[:, 1] / 2
    precision, recall, _ = (values[:-1] for values in metrics.precision_recall_curve(truth, scores))
    best = [precision[recall >= level - 1e-9].max() for level in np.linspace(0, 1, 51)]
    assert _precisions(truth, scores) == pytest.approx(best)


def test_worth_is_read_off_the_learning_curve_and_never_past_it():
    curve = {100: 0.7, 400: 0.8, 800: 0.79}
    assert worth({100: 0.7, 400: 0.8}, 100, 0.05) == pytest.approx(100)
    assert worth({100: 0.7, 400: 0.8}, 400, -0.05) == pytest.approx(-200)
    assert worth(curve, 100, 0.11) is worth(curve, 400, 0.01) is worth(curve, 100, -0.01) is None
    assert worth({100: 0.7}, 100, 0) is None
