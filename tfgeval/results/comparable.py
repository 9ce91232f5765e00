"""Which results may be set against each other, and the refusal that names what differs."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from tfgeval.errors import InputError, unknown
from tfgeval.results.model import Result, load_result
from tfgeval.tables import column_key

Source = Result | str | Path


def as_result(source: Source) -> Result:
    return source if isinstance(source, Result) else load_result(source)


def load_named(sources: Iterable[Source]) -> list[Result]:
    """The results under distinct names: those that share one are called by their files, or numbered."""
    loaded = [(source, as_result(source)) for source in sources]
    uses = Counter(result.name for _, result in loaded)
    named: dict[str, Result] = {}
    for source, result in loaded:
        name = stem = result.name if uses[result.name] == 1 or isinstance(source, Result) else str(source)
        number = 1
        while name in named:
            name = f"{stem} ({(number := number + 1)})"
        named[name] = result.model_copy(update={"name": name})
    return list(named.values())


def metric_names(results: Iterable[Result], chosen: Iterable[str] | None = None) -> list[str]:
    """The chosen metrics, which must exist; by default all that any result lists."""
    known = list(dict.fromkeys(name for result in results for name in result.metrics))
    spelt = {column_key(name): name for name in known}
    wanted = [name for name in chosen or () if name.strip()]
    for name in wanted:
        if column_key(name) not in spelt:
            raise unknown("metric", name, known)
    return list(dict.fromkeys(spelt[column_key(name)] for name in wanted)) or known


def has_value(result: Result, metric: str) -> bool:
    return metric in result.metrics and result.metrics[metric].value is not None


def listing(names: Collection[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + more


def require_comparable(results: Sequence[Result], metrics: Iterable[str], way_out: str = "") -> None:
    """Raise `InputError` unless the results share their task, references and signatures."""
    for other in results[1:]:
        if other.task != results[0].task:
            raise InputError(
                f"{results[0].name} is a {results[0].task} run and {other.name} a {other.task} run. "
                "Set only runs of one task against each other."
            )
    _require_same_references(results)
    for metric in metrics:
        holders = [result for result in results if has_value(result, metric)]
        for other in holders[1:]:
            _require_same_signature(metric, holders[0], other, way_out)


def _require_same_references(results: Sequence[Result]) -> None:
    seen: dict[str, tuple[str, str]] = {}
    for result in results:
        for name, clip in result.clips.items():
            if clip.reference is None:
                continue
            owner, digest = seen.setdefault(name, (result.name, clip.reference.digest))
            if digest != clip.reference.digest:
                raise InputError(
                    f"{owner} and {result.name} were scored against different references: clip {name} has "
                    f"digest {digest[:12]} in one and {clip.reference.digest[:12]} in the other. "
                    "Score both against the same files."
                )


def _require_same_signature(metric: str, first: Result, second: Result, way_out: str) -> None:
    parts = [(result.metrics[metric].signature or "").split("|") for result in (first, second)]
    if parts[0] == parts[1]:
        return
    own = [[part for part in mine if part not in theirs] for mine, theirs in (parts, parts[::-1])]
    found = ["|".join(side) or "nothing" for side in (own if any(own) else parts)]
    raise InputError(
        f"The signatures of {metric} differ: {first.name} has {found[0]} where {second.name} has {found[1]}. "
        f"Score both with one release, protocol and set of weights{way_out}."
    )
