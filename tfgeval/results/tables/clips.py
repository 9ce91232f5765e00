"""A row for each clip, with its values, its problems and its notices."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfgeval.outputs import Kind
from tfgeval.results.model import ClipResult, Result
from tfgeval.results.problems import problems
from tfgeval.results.prominence import in_order
from tfgeval.results.tables.formats import Cell, Table, Value, number

CLIP_TABLE = Kind("a table of clips that tfgeval wrote", r"(run,)?clip,(group,)?problems,frames,")
_OPTIONAL = ("group", "not_measured", "reference")


def clip_table(results: Sequence[Result]) -> Table:
    """Missing and unreadable clips have rows too. Metrics that exist only for a whole run have no column."""
    metrics = in_order({name: one.metrics[name] for one in results for name in _of_clips(one)})
    records = [record for result in results for record in _records(result, metrics)]
    columns = [
        "clip",
        "group",
        "problems",
        "frames",
        *metrics,
        "notices",
        "not_measured",
        "file",
        "reference",
    ]
    columns = [name for name in columns if name not in _OPTIONAL or any(one.get(name) for one in records)]
    columns = ["run", *columns] if len(results) > 1 else columns
    return Table(columns, [[record.get(name) for name in columns] for record in records])


def _of_clips(result: Result) -> list[str]:
    clips = result.clips.values()
    return [
        name
        for name in result.metrics
        if any(clip.metrics.get(name) is not None for clip in clips)
        or (result.metrics[name].additive and any(name in clip.reasons for clip in clips))
    ]


def _records(result: Result, metrics: Sequence[str]) -> Iterator[dict[str, Value]]:
    notices, found = defaultdict(list), problems(result)
    for notice in result.notices:
        notices[notice.clip].append(f"{notice.code}: {notice.message}")
    for name in dict.fromkeys([*result.clips, *filter(None, notices)]):
        codes = " ".join(problem.code for problem in found.get(name, ()))
        record: dict[str, Value] = {
            "run": result.name,
            "clip": name,
            "problems": Cell(codes, bold=True) if codes else "",
        }
        measured = _measured(result, result.clips[name], metrics) if name in result.clips else {}
        yield record | measured | {"notices": " | ".join(notices[name])}


def _measured(result: Result, clip: ClipResult, metrics: Sequence[str]) -> dict[str, Value]:
    held = [name for name in metrics if name in result.metrics]
    by_reason = defaultdict(list)
    for name in held:
        if name in clip.reasons:
            by_reason[clip.reasons[name]].append(name)
    return {
        **{name: number(clip.metrics.get(name), result.metrics[name].digits) for name in held},
        "group": clip.group,
        "frames": clip.frames,
        "not_measured": " | ".join(f"{', '.join(names)}: {reason}" for reason, names in by_reason.items()),
        "file": clip.generated.path if clip.generated else None,
        "reference": clip.reference.path if clip.reference else None,
    }
