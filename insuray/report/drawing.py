"""The look that all figures share: a row of panels, each with lines and their spread."""

import html
import math
import textwrap
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd
from plotly import graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

SOURCE_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255"
"""Okabe and Ito's, and two of Tol's. Colour-blind readers can tell them apart."""
CONTROL = "#555555"
_DASHES = "solid", "dash", "dot", "dashdot", "longdash"
_SYMBOLS = "circle", "square", "diamond", "triangle-up", "cross", "x", "star"
_COLUMNS = 3
_LOOK = {
    "font": {"family": "system-ui, sans-serif"},
    "hovermode": "closest",
    "hoverlabel": {"namelength": -1},
    **{axis: {"gridcolor": "#e8ebef", "zeroline": False, "automargin": True} for axis in ("xaxis", "yaxis")},
}


def text(value: object) -> str:
    """Plotly reads tags in any text that it draws."""
    return html.escape(str(value), quote=False)


class Panels:
    """Add the traces, and then take the `figure`. Plotly would check each as it came, which takes seconds."""

    def __init__(self, titles: Sequence[str], x_title: str, y_title: str, shared: bool = True) -> None:
        self._titles, self._x_title, self._y_title, self._shared = titles, x_title, y_title, shared
        self._traces: list[dict[str, Any]] = []
        self._styles: dict[str, tuple[str, int]] = {}

    @cached_property
    def figure(self) -> Any:
        columns = min(len(self._titles), _COLUMNS)
        rows = math.ceil(len(self._titles) / columns)
        wrapped = ["<br>".join(map(text, textwrap.wrap(title, 130 // columns))) for title in self._titles]
        height = 75 + 300 * rows + 20 * math.ceil(sum(len(name) + 10 for name in self._styles) / 110)
        grid = make_subplots(
            rows, columns, subplot_titles=wrapped, shared_yaxes="all" if self._shared else False,
            horizontal_spacing=0.03 if self._shared else 0.07, vertical_spacing=0.36 / rows,
            figure=go.Figure(layout={"template": {"layout": _LOOK}}),
        )  # fmt: skip
        grid.update_annotations(font_size=13)
        legend = {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"}
        grid.update_layout(height=height, margin={"l": 60, "r": 10, "t": 50, "b": 50}, legend=legend)
        grid.update_xaxes(title_text=text(self._x_title)).update_yaxes(title_text=text(self._y_title), col=1)
        figure = go.Figure(self._traces, grid.layout, _validate=False)
        figure._validate = True
        return figure

    def rows(self, names: Sequence[str]) -> Any:
        """The figure, where each trace is a row at y = 0, 1, ... with one of these names."""
        labels = [textwrap.wrap(name, 66, max_lines=2, placeholder=" …") for name in names]
        height = 80 + (12 + 12 * max(map(len, labels), default=1)) * len(names)
        ticks, places = ["<br>".join(map(text, lines)) for lines in labels], list(range(len(names)))
        self.figure.update_layout(height=height, margin_t=10)
        return self.figure.update_yaxes(tickvals=places, ticktext=ticks, range=[len(names) - 0.5, -0.5])

    def axis(self, letter: str, panel: int, **settings: Any) -> None:
        self.figure.layout[f"{letter}axis{panel + 1}"].update(**settings)

    def add(self, panel: int, **trace: Any) -> None:
        number = panel + 1 if panel else ""
        self._traces.append({"type": "scatter", "xaxis": f"x{number}", "yaxis": f"y{number}"} | trace)

    def line(self, panel: int, name: str, points: pd.DataFrame, colour: str, markers: bool = True) -> None:
        """`points` is indexed by x, and has a `mean`, a `std` and maybe an `arm`.

        The colour is the source's. Lines of one source differ in their dashes and markers.
        """
        new, control = name not in self._styles, colour == CONTROL
        turn = self._styles.setdefault(
            name, (colour, sum(own == colour for own, _ in self._styles.values()))
        )[1]
        x = [text(value) if isinstance(value, str | bool) else value for value in points.index.tolist()]
        mean, spread = points["mean"].to_numpy(float), points["std"].fillna(0).to_numpy(float)
        shared = {"legendgroup": text(name), "name": text(name)}
        if banded := len(x) > 1 and not isinstance(x[0], str):
            fill = "rgba({}, {}, {}, 0.12)".format(*hex_to_rgb(colour))
            outline = [*(mean + spread).tolist(), *(mean - spread).tolist()[::-1]]
            band = {
                "fill": "toself",
                "fillcolor": fill,
                "mode": "none",
                "hoverinfo": "skip",
                "showlegend": False,
            }
            self.add(panel, x=x + x[::-1], y=outline, **band, **shared)
        self.add(
            panel,
            x=x,
            y=mean.tolist(),
            customdata=points["arm"].tolist() if "arm" in points else [],
            mode="lines+markers" if (markers and not control) or len(x) == 1 else "lines",
            line={"color": colour, "dash": _DASHES[(turn + control) % len(_DASHES)]},
            marker={"symbol": _SYMBOLS[turn % len(_SYMBOLS)], "size": 7},
            error_y={"array": spread.tolist(), "thickness": 1, "visible": not banded},
            showlegend=new,
            **shared,
        )
