"""Network definitions from the field's packages, without the rest of those packages.

`face_alignment` and `syncnet_python` import OpenCV as they load, which fails on a server without libGL
and takes seconds elsewhere. The files that define their networks need only torch.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType


def definitions(dotted: str) -> ModuleType:
    """A module of an installed package, loaded under another name so that no `__init__.py` runs."""
    package, *folders, name = dotted.split(".")
    if not (spec := find_spec(package)) or not spec.origin:
        raise ModuleNotFoundError(f"{package} is not installed; run `pip install -e '.[test]'`")
    parent = ModuleType("_".join(["_tfgeval", package, *folders]))
    parent.__path__ = [str(Path(spec.origin).parent.joinpath(*folders))]
    sys.modules.setdefault(parent.__name__, parent)
    return import_module(f"{parent.__name__}.{name}")
