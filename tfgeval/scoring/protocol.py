"""Protocols: which metrics, with which options."""

from collections.abc import Iterable
from importlib.resources import as_file, files
from pathlib import Path

from pydantic import Field

from tfgeval.documents import Typed, read_document, validate
from tfgeval.errors import InputError, unknown
from tfgeval.metrics import catalogue
from tfgeval.options import Options

DEFAULT = "standard"


class Protocol(Typed):
    name: str = "custom"
    version: int = 1
    summary: str = ""
    metrics: list[str] = Field(min_length=1)
    fallbacks: dict[str, str] = Field(default_factory=dict)
    """A metric to add, under its own name, where another's weights cannot be had."""
    options: Options = Options()


def shipped() -> dict[str, object]:
    """The content of each scoring protocol in the package, by name."""
    documents = {}
    for resource in files("tfgeval.protocols").iterdir():
        if resource.name.endswith(".toml"):
            with as_file(resource) as path:
                documents[path.stem] = read_document(path)
    return {
        name: document for name, document in documents.items() if set(document) <= set(Protocol.model_fields)
    }


def load_protocol(name: str | Path, folder: Path) -> Protocol:
    """A shipped protocol, or a file. A relative path starts from `folder`."""
    known, path = shipped(), folder / name
    if isinstance(name, str) and name.strip().lower() in known:
        return _checked(validate(Protocol, known[name.strip().lower()], name), name)
    if not path.is_file():
        if Path(name).suffix or len(Path(name).parts) > 1:
            raise InputError(f"The protocol file {path} does not exist. Check the path.")
        raise unknown("protocol", str(name), known)
    protocol = validate(Protocol, read_document(path), path)
    options = validate(Options, stated_in_file(protocol.options, path), path)
    named = protocol.name if "name" in protocol.model_fields_set else path.stem
    return _checked(protocol.model_copy(update={"name": named, "options": options}), path)


def stated_in_file(options: Options, path: Path) -> dict[str, object]:
    if options.aligner == "mfa":
        raise InputError(f"{path}: a file never starts a program. Remove `aligner`, and pass --aligner mfa.")
    return options.relative_to(path.parent)


def _checked(protocol: Protocol, source: object) -> Protocol:
    try:
        fallbacks = dict(
            zip(metric_names(protocol.fallbacks), metric_names(protocol.fallbacks.values()), strict=False)
        )
        return protocol.model_copy(update={"metrics": metric_names(protocol.metrics), "fallbacks": fallbacks})
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def metric_names(typed: str | Iterable[str]) -> list[str]:
    """`"PSNR, lse-c"` is `["psnr", "lse_c"]`."""
    parts = typed.split(",") if isinstance(typed, str) else typed
    names = list(dict.fromkeys(part.strip().lower().replace("-", "_") for part in parts if part.strip()))
    for name in names:
        if name not in catalogue():
            raise unknown("metric", name, catalogue())
    return names
