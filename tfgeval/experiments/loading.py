"""From the name or the file that the user gave to a system."""

from pathlib import Path

from tfgeval.errors import InputError, unknown
from tfgeval.experiments.outside import Outside
from tfgeval.experiments.system import System, installed


def load_system(name: str) -> System:
    """An installed system, or an outside one from its file. `name` comes from the user, never from a file."""
    known, path = installed(), Path(name)
    if name.strip().lower() in known:
        system: System = known[name.strip().lower()].load()
        return system
    if path.is_file():
        return Outside(path)
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"The system file {path} does not exist. Check the path.")
    raise unknown("system", name, known)
