"""Where the bundled sweeps and dashboards are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel holds the folders inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "sweeps").is_dir() else _PACKAGE.parent

SWEEPS = _ROOT / "sweeps"
DASHBOARDS = _ROOT / "dashboards"
