"""Protocols: which metrics, with which options. Those of experiments are read here too."""

from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, field_validator

from tfgeval.documents import Typed, read_document, validate
from tfgeval.errors import InputError, unknown
from tfgeval.metrics.catalogue import choose, named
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

    @field_validator("metrics")
    @classmethod
    def _known_metrics(cls, names: list[str]) -> list[str]:
        return [metric.name for metric in choose(names)]

    @field_validator("fallbacks")
    @classmethod
    def _known_fallbacks(cls, names: dict[str, str]) -> dict[str, str]:
        return {named(wanted).name: named(stand_in).name for wanted, stand_in in names.items()}


Kind = TypeVar("Kind", bound=Protocol)


def shipped(kind: type[Protocol] = Protocol) -> dict[str, Any]:
    """The content of each protocol of this kind in the package, by name."""
    required = {name for name, field in kind.model_fields.items() if field.is_required()}
    documents = {}
    for resource in sorted(files("tfgeval.protocols").iterdir(), key=lambda resource: resource.name):
        if resource.name.endswith(".toml"):
            with as_file(resource) as path:
                documents[path.stem] = read_document(path)
    return {name: keys for name, keys in documents.items() if required <= set(keys) <= set(kind.model_fields)}


def load_protocol(name: str | Path, folder: Path = Path()) -> Protocol:
    """A shipped protocol, or a file. A relative path starts from `folder`."""
    return load(Protocol, name, folder)


def load(kind: type[Kind], name: str | Path, folder: Path = Path()) -> Kind:
    known, path = shipped(kind), folder / name
    if isinstance(name, str) and (plain := name.strip().lower().replace("_", "-")) in known:
        return validate(kind, known[plain], name)
    if not path.is_file():
        if Path(name).suffix or len(Path(name).parts) > 1:
            raise InputError(f"The protocol file {path} does not exist. Check the path.")
        raise unknown(kind.__name__.lower(), str(name), known)
    protocol = validate(kind, read_document(path), path)
    options = validate(Options, stated_in_file(protocol.options, path), path)
    called = protocol.name if "name" in protocol.model_fields_set else path.stem
    return protocol.model_copy(update={"name": called, "options": options})


def stated_in_file(options: Options, path: Path) -> dict[str, object]:
    if options.aligner == "mfa":
        raise InputError(f"{path}: a file never starts a program. Remove `aligner`, and pass --aligner mfa.")
    return options.relative_to(path.parent)
