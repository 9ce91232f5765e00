"""The weights that one run uses: found, downloaded where needed, and verified once."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tfgeval.errors import InputError, Unavailable, unknown
from tfgeval.files import expanded, file_digest, home, replacing
from tfgeval.networks.download import Downloader
from tfgeval.networks.origins import Hub
from tfgeval.networks.registry import REGISTRY, WeightsFile
from tfgeval.progress import Progress, unheard


def models_folder() -> Path:
    return home("TFGEVAL_MODELS", "models")


def parse_overrides(arguments: Iterable[str]) -> dict[str, Path]:
    """The values of `--weights NAME=FILE`."""
    overrides = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not file:
            raise InputError(f"--weights takes NAME=FILE, not {argument!r}. See `tfgeval models list`.")
        overrides[name.strip().lower()] = expanded(file)
    return overrides


class Weights:
    """Registry entries as files.

    `overrides` are the user's own files, which need match no checksum. `entries` add to the registry.
    """

    def __init__(
        self,
        overrides: Mapping[str, str | Path] | None = None,
        download: bool = True,
        entries: Mapping[str, WeightsFile] | None = None,
    ) -> None:
        self.folder = models_folder()
        self.entries = _with_registry(entries or {})
        self._download = download and os.environ.get("TFGEVAL_OFFLINE", "0") in ("", "0")
        self._found: dict[str, tuple[Path, str] | Unavailable] = {}
        self._down: set[str] = set()
        for name, file in (overrides or {}).items():
            if name not in self.entries:
                raise unknown("weights name", name, self.entries)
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
        return (found[1] if isinstance(found, tuple) else self.entries[name].sha256)[:10]

    def on_disk(self, name: str) -> bool:
        """Like `has`, but it never downloads."""
        return (name in self._found or any(self._kept(name))) and self.has(name)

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
        downloader = Downloader(self._down, progress or unheard)
        with ThreadPoolExecutor(len(wanted)) as pool, closing(downloader):
            found = list(pool.map(lambda name: self._find(name, downloader), wanted))
        self._found.update(zip(wanted, found, strict=True))

    def _resolved(self, name: str) -> tuple[Path, str]:
        self.fetch([name])
        found = self._found[name]
        if isinstance(found, Unavailable):
            raise Unavailable(str(found))
        return found

    def _kept(self, name: str) -> Iterator[tuple[Path, str]]:
        """The entry's files in the folder, the smaller first, each with the checksum that it must have."""
        for form in (self.entries[name].part, self.entries[name]):
            if form and (path := self.folder / form.file).is_file():
                yield path, form.sha256

    def _find(self, name: str, downloader: Downloader) -> tuple[Path, str] | Unavailable:
        entry = self.entries[name]
        for path, expected in self._kept(name):
            if (checksum := file_digest(path)) != expected:
                raise InputError(
                    f"{path} has the wrong checksum ({checksum[:12]}, not {expected[:12]}). Delete it and "
                    f"run `tfgeval models fetch {name}`, or pass your own file as --weights {name}=FILE."
                )
            return path, entry.sha256
        for path in _other_programs_copies(entry):
            if os.access(path, os.R_OK) and file_digest(path) == entry.sha256:
                return (_copied(path, self.folder / entry.file) if self._download else path), entry.sha256
        if not self._download:
            return Unavailable(f"{entry.file} is not in {self.folder}; run `tfgeval models fetch {name}`")
        try:
            return downloader.fetch(entry, self.folder), entry.sha256
        except Unavailable as error:
            return error


def _with_registry(entries: Mapping[str, WeightsFile]) -> dict[str, WeightsFile]:
    for name, entry in entries.items():
        if REGISTRY.get(name, entry) != entry:
            raise InputError(f"The weights name {name!r} is one of tfgeval's own. Give {entry.file} another.")
    return {**REGISTRY, **entries}


def _other_programs_copies(entry: WeightsFile) -> Iterator[Path]:
    """Where torch's hub and Hugging Face's library would have left the file."""
    torch_home = os.environ.get("TORCH_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "torch")
    yield expanded(torch_home) / "hub" / "checkpoints" / entry.file
    yield from filter(None, (origin.cached() for origin in entry.sources if isinstance(origin, Hub)))


def _copied(path: Path, target: Path) -> Path:
    """Workers and offline machines are given only the models folder, so it gets a copy if it can."""
    try:
        with replacing(target) as scratch:
            shutil.copyfile(path, scratch)
    except OSError:
        return path
    return target
