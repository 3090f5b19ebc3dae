"""The look that all figures share: a row of panels, each with lines and their spread."""

import html
import itertools
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd
from plotly import graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7B3294", "#8C510A")
_CONTROL_DASHES = ("dash", "dot", "dashdot", "longdash")
_COLUMNS = 3


def text(value: object) -> str:
    """Plotly reads tags in any text that it draws."""
    return html.escape(str(value), quote=False)


class Panels:
    def __init__(self, titles: Sequence[str], x_title: str, y_title: str, shared: bool = True) -> None:
        self._columns = min(len(titles), _COLUMNS)
        rows = math.ceil(len(titles) / self._columns)
        wrapped = ["<br>".join(map(text, textwrap.wrap(title, 140 // self._columns))) for title in titles]
        self.figure: Any = make_subplots(
            rows, self._columns, subplot_titles=wrapped, shared_yaxes="all" if shared else False,
            horizontal_spacing=0.03 if shared else 0.07, vertical_spacing=0.36 / rows,
        )  # fmt: skip
        self.figure.update_annotations(font_size=13)
        self.figure.update_layout(
            template="plotly_white",
            height=90 + 310 * rows,
            margin={"l": 60, "r": 10, "t": 50, "b": 50},
            legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
            font={"family": "system-ui, sans-serif"},
        )
        self.figure.update_xaxes(title_text=text(x_title))
        self.figure.update_yaxes(title_text=text(y_title), col=1)
        self._styles: dict[str, dict[str, str]] = {}
        self._colours, self._dashes = itertools.cycle(_COLOURS), itertools.cycle(_CONTROL_DASHES)

    def line(
        self, panel: int, name: str, points: pd.DataFrame, control: bool = False, markers: bool = True
    ) -> None:
        """`points` is indexed by x, and has a `mean` and a `std`."""
        if new := name not in self._styles:
            self._styles[name] = (
                {"color": "#555555", "dash": next(self._dashes)}
                if control
                else {"color": next(self._colours)}
            )
        style, where = (
            self._styles[name],
            {"row": panel // self._columns + 1, "col": panel % self._columns + 1},
        )
        x = [text(value) if isinstance(value, str | bool) else value for value in points.index.tolist()]
        mean, spread = points["mean"], points["std"].fillna(0)
        shared = {"legendgroup": text(name), "name": text(name)}
        bars = None
        if len(x) > 1 and not isinstance(x[0], str):
            fill = "rgba({}, {}, {}, 0.12)".format(*hex_to_rgb(style["color"]))
            outline = [*(mean + spread), *(mean - spread).iloc[::-1]]
            band = {
                "fill": "toself",
                "fillcolor": fill,
                "mode": "none",
                "hoverinfo": "skip",
                "showlegend": False,
            }
            self.figure.add_trace(go.Scatter(x=x + x[::-1], y=outline, **band, **shared), **where)
        else:
            bars = {"array": spread.tolist(), "thickness": 1}
        mode = "lines+markers" if (markers and not control) or len(x) == 1 else "lines"
        trace = go.Scatter(
            x=x,
            y=mean.tolist(),
            mode=mode,
            line=style,
            error_y=bars,
            showlegend=new,
            hoverlabel_namelength=-1,
            **shared,
        )
        self.figure.add_trace(trace, **where)
