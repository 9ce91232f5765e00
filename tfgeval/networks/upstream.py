"""Network definitions from the field's packages, without the rest of those packages.

`face_alignment` and `syncnet_python` import OpenCV as they load, which fails on a server without libGL
and takes seconds elsewhere. The files that define their networks need only torch.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from tfgeval.errors import Unavailable


def definitions(dotted: str) -> ModuleType:
    """A module of an installed package, loaded under another name so that no `__init__.py` runs."""
    package, *folders, name = dotted.split(".")
    spec = find_spec(package)
    folder = Path(spec.origin).parent.joinpath(*folders) if spec and spec.origin else None
    if folder is None or not (folder / f"{name}.py").is_file():
        raise Unavailable(f"{dotted} is not installed; run `pip install -U {package.replace('_', '-')}`")
    parent = ModuleType("_".join(["_tfgeval", package, *folders]))
    parent.__path__ = [str(folder)]
    sys.modules.setdefault(parent.__name__, parent)
    return import_module(f"{parent.__name__}.{name}")


def builder(name: str) -> Callable[[Path], Any]:
    """The constructor of a class in `face_modules`, which imports torch only when it is called."""
    return lambda path: getattr(import_module("tfgeval.networks.face_modules"), name)(path)
