"""Picks the arms that a claim speaks of."""

from collections.abc import Mapping, Sequence

from insuray.errors import UserError, suggest
from insuray.evaluation.claims import Claim
from insuray.models import CLASSIFIERS
from insuray.settings import Settings, percent_as_fraction
from insuray.sources import SOURCES
from insuray.study.arms import Arm
from insuray.study.sweep import Mix

_SHORT = {"ratio": "mix.ratio", "mode": "mix.mode"}


def pick(arms: Sequence[Arm], wanted: Mapping[str, object]) -> list[Arm]:
    """The synthetic arms that have the wanted values. Controls are picked only by `source: none`."""
    return [
        arm
        for arm in arms
        if (arm.settings or "source" in wanted)
        and all(_matches(arm.value(_SHORT.get(key, key)), choice) for key, choice in wanted.items())
    ]


def check_claims(claims: Sequence[Claim], test_sets: Sequence[str]) -> None:
    for number, claim in enumerate(claims):
        if claim.test_set not in test_sets:
            raise UserError(
                f"claims.{number}.test_set is '{claim.test_set}'. {suggest(claim.test_set, test_sets)}"
            )
        for key, choice in [
            *claim.arms.items(),
            *(claim.than.items() if isinstance(claim.than, dict) else ()),
        ]:
            if key not in (known := _known_keys(key.partition(".")[2].partition(".")[0])):
                raise UserError(
                    f"claims.{number} picks arms by '{key}', which is no setting. {suggest(key, known)}"
                )
            if isinstance(choice, dict) and not all(
                end in ("low", "high") and _number(value) is not None for end, value in choice.items()
            ):
                raise UserError(
                    f"claims.{number}: {key} should be a value, a list, or a `low` and a `high` number."
                )


def _known_keys(source: str) -> list[str]:
    sections: list[tuple[str, type[Settings]]] = [("mix", Mix)]
    sections += [("classifier", kind) for kind in CLASSIFIERS.values()]
    sections += [(f"sources.{source}", kind) for kind in SOURCES.values()]
    keys = {f"{prefix}.{name}" for prefix, kind in sections for name in kind.model_fields}
    return ["source", "data.size", *_SHORT, *sorted(keys)]


def _matches(value: object, choice: object) -> bool:
    if isinstance(choice, dict):
        low, high, number = _number(choice.get("low")), _number(choice.get("high")), _number(value)
        return number is not None and (low is None or low <= number) and (high is None or number <= high)
    if isinstance(choice, list):
        return value == tuple(choice) or any(_matches(value, one) for one in choice)
    return value == choice or (isinstance(value, float) and value == _number(choice))


def _number(value: object) -> float | None:
    try:
        number = percent_as_fraction(value)
    except ValueError:
        return None
    return number if isinstance(number, int | float) else None
