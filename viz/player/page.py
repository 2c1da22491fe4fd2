"""HTML that needs no kernel and no network: a still, and a script that takes its place."""

from __future__ import annotations

import base64
import gzip
import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple

from viz.canvas.marks import PALETTES

_IMPORT = re.compile(r'^import \{[^}]*\} from "([^"]+)";\n', re.MULTILINE)
_HIDDEN_IN_EXPORT = 'class="lm-Widget lm-mod-hidden" style="display:block!important"'
"""JupyterLab's HTML export prints each script and image as its source. It keeps classes and drops
styles, so that there, and only there, this class of its own hides them."""


class Kind(NamedTuple):
    """What a page runs. Paths start from the folder `viz`."""

    name: str
    script: str
    styles: Sequence[str]


class Fallback(NamedTuple):
    """What stands in where scripts do not run."""

    description: str
    image: str
    """An `<img>`."""
    text: str
    """For where pictures are stripped as well."""


def embedded(kind: Kind, data: Mapping[str, Any], still: Fallback) -> str:
    """An output for a notebook, or the body of a `document`."""
    looks = {"palettes": PALETTES, "style": "".join(map(read, kind.styles))}
    # Packed, the data is a tenth of the size, and no label in it can be taken for markup.
    text = json.dumps({**data, **looks}, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    packed = base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
    advice = "To keep the moving picture in an export, use: jupyter nbconvert --to html"
    return (
        f'<div {_HIDDEN_IN_EXPORT}><div class="glassgrad-{kind.name}" tabindex="0" role="group" '
        f'aria-label="{escape(still.description)}" data-film="{packed}">{still.image}</div>\n'
        f"<script>{{\n{_joined(kind.script)}}}</script></div>\n"  # a block can run many times
        f'<pre style="display:none">{escape(still.text)}\n\n{advice}</pre>'
    )


def document(body: str, title: str, theme: str | None) -> str:
    """A whole page. Without a theme, it follows the browser's."""
    before, _, after = read("player/page.html").partition("{body}")
    before = before.replace("{scheme}", theme or "light dark").replace("{title}", escape(title))
    return before + body + after


def read(path: str) -> str:
    return files("viz").joinpath(path).read_text(encoding="utf-8")


@cache
def _joined(path: str) -> str:
    """A module and all that it imports as one script, since an output cannot load files."""
    sources: dict[str, str] = {}

    def add(path: str) -> None:
        source = read(path)
        for imported in _IMPORT.findall(source):
            add(posixpath.normpath(posixpath.join(posixpath.dirname(path), imported)))
        sources.setdefault(path, re.sub(r"(?m)^export ", "", _IMPORT.sub("", source)))

    add(path)
    return "".join(sources.values())
