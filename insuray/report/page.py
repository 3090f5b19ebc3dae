"""Fills the pages in `dashboards/` from a study's tables. The report and the dashboard both show these."""

import base64
import re
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from insuray.bundled import DASHBOARDS
from insuray.errors import UserError
from insuray.report import curves, figures, inside, labels, overview
from insuray.report.explorer import explorer_data
from insuray.report.state import state_words
from insuray.report.tables import METRIC_NAMES, METRIC_TITLES, Tables
from insuray.store.files import Folder


class Page(NamedTuple):
    name: str
    title: str
    html: str


class Report:
    """A study's pages, and the figures that they draw."""

    def __init__(self, folder: Folder, own_pages: Path | None = None) -> None:
        self.tables, self.templates = Tables(folder), load_templates(own_pages)
        self.figures: dict[str, Any] = {}
        self.templates.globals["keep"] = self._keep
        names = [
            name for name in self.templates.list_templates() if re.fullmatch(r"pages/[^.].*\.html", name)
        ]
        pages = [self._page(name, own_pages) for name in names] if self.tables.has("study") else []
        self.pages = [page for page in pages if page.html]

    def html(self, live: Mapping[str, str] | None = None) -> str:
        """One file that needs no other, unless it is `live` and so has a server."""
        folder = self.tables.folder
        return self.templates.get_template("report.html").render(
            name=self.tables.study["name"] if self.pages else folder.root.rpartition("/")[2],
            state=state_words(folder),
            pages=self.pages,
            data=explorer_data(self.tables) if self.pages else None,
            plotly=get_plotlyjs,
            live=live,
        )

    def _page(self, file: str, own_pages: Path | None) -> Page:
        """One that gives no text is left out."""
        context = {"tables": self.tables, "study": self.tables.study, "done": self.tables.done}
        try:
            filled = self.templates.get_template(file).make_module(context)
        except Exception as error:  # A template can raise anything.
            if not own_pages or not (own_pages / file).is_file():
                raise
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise UserError(f"{own_pages / file}{line}: {type(error).__name__}: {error}") from error
        name = re.sub(r"[^a-z\d]+", "-", re.sub(r"^\d+-", "", Path(file).stem).lower()).strip("-") or "page"
        return Page(name, getattr(filled, "title", Path(file).stem), str(filled).strip())

    def _keep(self, name: str, figure: Any) -> str:
        self.figures[str(name)] = figure
        return as_json(figure)


def as_json(figure: Any) -> str:
    """Plotly escapes what could end a script."""
    return str(figure.to_json(validate=False))


def load_templates(own: Path | None = None) -> jinja2.Environment:
    """A file in the user's `own` folder takes the place of the bundled one of that name."""
    if own and not (own / "pages").is_dir():
        raise UserError(f"{own} has no folder `pages`. `insuray pages {own}` copies the bundled ones there.")
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*filter(None, [own]), DASHBOARDS], encoding="utf-8-sig"),
        autoescape=jinja2.select_autoescape(disabled_extensions=["md"], default=True),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"rows": _rows, "png": _png}
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.globals |= {
        "metric_names": METRIC_NAMES,
        "metric_titles": METRIC_TITLES,
        "curves": curves,
        "figures": figures,
        "inside": inside,
        "labels": labels,
        "overview": overview,
    }
    return templates


def _rows(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    """With None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _png(content: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"
