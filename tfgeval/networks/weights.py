"""The weights that one run uses: found, downloaded where needed, and verified once."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from tfgeval.errors import InputError, Unavailable, unknown
from tfgeval.files import file_digest, home
from tfgeval.networks.download import Downloader, Progress
from tfgeval.networks.registry import REGISTRY

if TYPE_CHECKING:
    import torch


def models_folder() -> Path:
    return home("TFGEVAL_MODELS", "models")


def parse_overrides(arguments: Iterable[str]) -> dict[str, Path]:
    """The values of `--weights NAME=FILE`."""
    overrides = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not file:
            raise InputError(f"--weights takes NAME=FILE, not {argument!r}. See `tfgeval models list`.")
        overrides[name.strip().lower()] = Path(file).expanduser()
    return overrides


class Weights:
    """Registry entries as files. `overrides` are the user's own files, which need match no checksum."""

    def __init__(self, overrides: Mapping[str, str | Path] | None = None, download: bool = True) -> None:
        self.folder = models_folder()
        self._download = download and os.environ.get("TFGEVAL_OFFLINE", "0") in ("", "0")
        self._found: dict[str, tuple[Path, str] | Unavailable] = {}
        self._down: set[str] = set()
        for name, file in (overrides or {}).items():
            if name not in REGISTRY:
                raise unknown("weights name", name, REGISTRY)
            if not Path(file).is_file():
                raise InputError(f"--weights {name}: {file} is not a file. Check the path.")
            self._found[name] = (Path(file).absolute(), file_digest(Path(file)))

    def path(self, name: str) -> Path:
        """The verified file. Raises `Unavailable`, with the fix, where it cannot be had."""
        return self._resolved(name)[0]

    def checksum(self, name: str) -> str:
        return self._resolved(name)[1]

    def identity(self, name: str) -> str:
        """The start of the checksum that the entry has or must have. It needs no file."""
        found = self._found.get(name)
        return (found[1] if isinstance(found, tuple) else REGISTRY[name].sha256)[:10]

    def on_disk(self, name: str) -> bool:
        """Like `has`, but it never downloads."""
        return (name in self._found or (self.folder / REGISTRY[name].file).is_file()) and self.has(name)

    def has(self, name: str) -> bool:
        return self.why_not(name) is None

    def why_not(self, name: str) -> str | None:
        self.fetch([name])
        return str(found) if isinstance(found := self._found[name], Unavailable) else None

    def fetch(self, names: Iterable[str], progress: Progress | None = None) -> None:
        """Look for all `names` at once, so that sources that are down time out together."""
        wanted = sorted(set(names) - set(self._found))
        if not wanted:
            return
        downloader = Downloader(self._down, progress)
        try:
            with ThreadPoolExecutor(len(wanted)) as pool:
                found = list(pool.map(lambda name: self._find(name, downloader), wanted))
        finally:
            downloader.close()
        self._found.update(zip(wanted, found, strict=True))

    def _resolved(self, name: str) -> tuple[Path, str]:
        self.fetch([name])
        found = self._found[name]
        if isinstance(found, Unavailable):
            raise Unavailable(str(found))
        return found

    def _find(self, name: str, downloader: Downloader) -> tuple[Path, str] | Unavailable:
        entry = REGISTRY[name]
        path = self.folder / entry.file
        if not path.is_file():
            if not self._download:
                return Unavailable(f"{entry.file} is not in {self.folder}; run `tfgeval models fetch {name}`")
            try:
                downloader.fetch(entry, path)
            except Unavailable as error:
                return error
        if not (checksum := file_digest(path)).startswith(entry.sha256):
            raise InputError(
                f"{path} has the wrong checksum ({checksum[:12]}, not {entry.sha256[:12]}). Delete it and "
                f"run `tfgeval models fetch {name}`, or pass your own file as --weights {name}=FILE."
            )
        return path, checksum


def load_state(path: Path) -> "dict[str, torch.Tensor]":
    """A checkpoint's tensors. Neither format can run code."""
    import safetensors.torch
    import torch

    try:
        if path.suffix.lower() == ".safetensors":
            return safetensors.torch.load_file(path)
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # each loader has its own family of errors
        raise InputError(
            f"{path} is not a checkpoint of plain tensors. Pass a state dict or a .safetensors file."
        ) from error


def fill(module: "torch.nn.Module", state: "Mapping[str, torch.Tensor]", path: Path) -> None:
    """Set every tensor of `module` from `state`, which may hold more but not fewer."""
    try:
        missing = module.load_state_dict(state, strict=False).missing_keys
    except RuntimeError as error:
        raise InputError(f"{path} holds tensors of other shapes: it is for another network.") from error
    if missing := [key for key in missing if not key.endswith("num_batches_tracked")]:
        raise InputError(f"{path} lacks the tensor {missing[0]}: it is for another network.")
