"""The packages that generators need and scoring does not."""

from importlib.util import find_spec

from tfgeval.errors import Unavailable


def require(*packages: str) -> None:
    """Name the extra that brings them, before an import fails or long work starts."""
    if missing := [name for name in packages if find_spec(name) is None]:
        raise Unavailable(
            f"The generators need {' and '.join(missing)}, which the extra `avist` brings. "
            'In the clone, run `pip install ".[avist]"`.'
        )
