"""One HTML file that needs nothing else: no server, no network, no other file."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

_SHARED_SCRIPTS = ("dom", "format", "state", "grid", "score_tables")


def document(template: str, scripts: Sequence[str], data: dict[str, Any], **values: Any) -> str:
    """`scripts` are joined into one, in this order, and read `data`.

    Its `id` keeps a reader's choices on an older page of the same name from applying to this one.
    """
    from jinja2 import Environment, PackageLoader, StrictUndefined

    parts = [files(__package__).joinpath("scripts", f"{name}.js") for name in (*_SHARED_SCRIPTS, *scripts)]
    script = "\n".join(['"use strict";', *(part.read_text(encoding="utf-8") for part in parts)])
    pages = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template(f"templates/{template}").render(
        data=_embedded(data | {"id": _checksum(_embedded(data))}),
        script=script,
        script_hash=_checksum(script),
        **values,
    )
    return page.encode(errors="backslashreplace").decode()


def _checksum(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _embedded(data: Any) -> str:
    """JSON that cannot end its script element."""
    return json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
