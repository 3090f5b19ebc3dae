"""Serves the pages of the studies under a folder, on loopback, and keeps them up to date.

No request names a file. It names a study, which is looked up among those that were found.
"""

import json
import threading
from collections.abc import Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from plotly.offline import get_plotlyjs

from insuray.errors import StoreError, UserError
from insuray.hashing import digest
from insuray.report import studies
from insuray.report.page import Report, as_json, load_templates
from insuray.report.state import state_of, state_words
from insuray.store import ledger
from insuray.store.files import Folder
from insuray.store.tables import written_at

_HTML, _PLOTLY = "text/html; charset=utf-8", "/plotly.js"


class Dashboard(ThreadingHTTPServer):
    def __init__(self, root: Folder, port: int, own_pages: Path | None = None) -> None:
        self.root, self.own_pages, self.templates = root, own_pages, load_templates(own_pages)
        self._drawing = threading.Lock()
        self._described: dict[str, tuple[object, dict[str, Any]]] = {}
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"

    def answer(self, path: str, name: str | None) -> tuple[str, str] | None:
        """The type and the content, or None if there is no such thing."""
        if path == _PLOTLY:
            return "text/javascript; charset=utf-8", get_plotlyjs()
        found = studies.find_studies(self.root) if path in ("/", "/news") else {}
        name = "" if name is None and "" in found else name
        if path not in ("/", "/news") or (name is not None and name not in found):
            return None
        shown = found if name is None else {name: found[name]}
        for folder in shown.values():
            ledger.ask_for_tables(folder)
        stamps = {
            key: (written_at(folder), name is None and state_of(folder)[0]) for key, folder in shown.items()
        }
        if path == "/news":
            state = "" if name is None else state_words(found[name])
            return "application/json", json.dumps({"stamp": digest(stamps), "state": state})
        news = "/news" + ("" if name is None else f"?study={quote(name)}")
        live = {"home": "/" * bool(name), "plotly": _PLOTLY, "news": news, "stamp": digest(stamps)}
        with self._drawing:
            return _HTML, self._listing(found, stamps, live) if name is None else Report(
                found[name], self.own_pages
            ).html(live)

    def _listing(
        self, found: Mapping[str, Folder], stamps: Mapping[str, object], live: Mapping[str, str]
    ) -> str:
        for name in (name for name in found if self._described.get(name, (None,))[0] != stamps[name]):
            self._described[name] = stamps[name], studies.describe(found[name])
        described = {name: self._described[name][1] for name in found}
        return self.templates.get_template("studies.html").render(
            location=self.root.location,
            studies=[
                own | {"name": name, "link": f"/?study={quote(name)}"} for name, own in described.items()
            ],
            comparison=studies.comparison(described),
            keep=lambda name, figure: as_json(figure),
            live=live,
        )


class _Handler(BaseHTTPRequestHandler):
    server: Dashboard

    def do_GET(self) -> None:
        # Another site could give its own name this machine's address, and so read the pages.
        if self.headers.get("Host", "").rsplit(":", 1)[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        parts = urlsplit(self.path)
        try:
            answer = self.server.answer(
                parts.path, parse_qs(parts.query, keep_blank_values=True).get("study", [None])[0]
            )
        except (UserError, StoreError, OSError) as error:
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain=str(error))
        if not answer:
            return self.send_error(HTTPStatus.NOT_FOUND)
        content = answer[1].encode(errors="replace")
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", answer[0])
        self.send_header("Content-Length", str(len(content)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "max-age=86400" if parts.path == _PLOTLY else "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        """A page asks for news every two seconds, which would flood the terminal."""
