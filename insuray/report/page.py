"""Fills the report's template from a study's tables."""

import base64
from collections.abc import Hashable
from typing import Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from insuray.bundled import DASHBOARDS
from insuray.report import curves, figures, inside, labels
from insuray.report.tables import METRIC_NAMES, METRIC_TITLES, Tables
from insuray.store.files import Folder

_PAGE = "report/index.html"


def write_report(folder: Folder) -> str:
    """Returns where the page is."""
    tables = Tables(folder)
    templates = load_templates()
    templates.globals |= {
        "tables": tables,
        "study": tables.study,
        "metric_names": METRIC_NAMES,
        "metric_titles": METRIC_TITLES,
        "curves": curves,
        "figures": figures,
        "inside": inside,
        "labels": labels,
    }
    page = templates.get_template("report.html").render(quality=_quality(tables))
    folder.write("report/plotly.min.js", get_plotlyjs().encode())
    folder.write(_PAGE, page.encode())
    return folder.show(_PAGE)


def load_templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(DASHBOARDS),
        autoescape=jinja2.select_autoescape(disabled_extensions=["md"], default=True),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"rows": _rows, "png": _png, "spec": lambda figure: figure.to_json()}
    return templates


def _rows(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    """With None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _png(content: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def _quality(tables: Tables) -> dict[str, dict[str, Any]]:
    """Means over seeds, by source and then by measure."""
    quality = tables["quality"].astype({"value": float, "floor": float, "images": float})
    by_source = quality.groupby(quality["pool"].map(tables.pool_words), sort=False)
    return {
        str(words): {
            str(key): row
            for key, row in rows.groupby("measure")[["value", "floor", "images"]]
            .mean()
            .to_dict("index")
            .items()
        }
        for words, rows in by_source
    }
