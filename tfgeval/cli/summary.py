"""What `score` and `check` print."""

import shutil
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence

import typer

from tfgeval.cli.terminal import print_tables, takes_styles
from tfgeval.results.model import ClipResult, Media, Result
from tfgeval.results.problems import problems
from tfgeval.results.prominence import is_main, main_metrics
from tfgeval.results.tables.formats import Table, Value, one_line
from tfgeval.results.tables.scores import brief_scores, group_table, score_table
from tfgeval.wording import counted, listing

NOTICES_PER_CODE = 3
NAMED_CLIPS = 6
_UNBROKEN = "\N{NO-BREAK SPACE}"


def print_json(results: Sequence[Result]) -> None:
    """One run is an object; several are a list."""
    texts = [result.to_json() for result in results]
    sys.stdout.write(texts[0] if len(texts) == 1 else "[\n" + ",\n".join(texts) + "]\n")


def print_scores(results: Sequence[Result], in_full: bool = False) -> None:
    for result in filter(lambda result: result.clips, results):
        measured = [name for name, metric in result.metrics.items() if metric.value is not None]
        shown = measured if in_full else main_metrics(result)
        _heading(result, f"protocol {result.protocol.name}", *_device(result))
        if shown:
            _table(score_table(result, shown))
        if shown and result.groups:
            _table(group_table(result, shown))
        _print_problems(result)
        _print_briefly(result, [name for name in measured if name not in shown])
        _print_unmeasured(result, in_full or not shown)
        _print_caveats(result, shown)
        _print_notices(result, len(result.notices) if in_full else NOTICES_PER_CODE)


def print_pairs(results: Sequence[Result]) -> None:
    for result in filter(lambda result: result.clips, results):
        _heading(result, counted(len(result.notices), "notice") if result.notices else "no problem found")
        rows = [row for name, clip in result.clips.items() for row in _sides(name, clip)]
        _table(Table(["Clip", "Frames", "Side", "Picture", "File"], rows))
        _print_notices(result, len(result.notices))


def _heading(result: Result, *more: str) -> None:
    frames = sum(clip.frames for clip in result.clips.values())
    sizes = [counted(len(result.clips), "clip"), *([counted(frames, "frame")] if frames else [])]
    typer.echo(f"{_bold(result.name)}: {one_line(', '.join([*sizes, result.task, *more]))}")
    for line in (result.note or "").splitlines():
        typer.echo(one_line(line))
    typer.echo()


def _device(result: Result) -> list[str]:
    return [f"on {result.device}"] if result.device else []


def _table(table: Table) -> None:
    print_tables([table])
    typer.echo()


def _print_problems(result: Result) -> None:
    by_code = defaultdict(list)
    for clip, found in problems(result).items():
        for code, evidence in found:
            by_code[code].append(f"{clip} ({evidence})" if evidence else clip)
    title = f"Clips with problems: {len(problems(result))} (-o clips.csv writes a row for each clip)"
    _section(title, [f"{code}: {listing(clips, NAMED_CLIPS)}" for code, clips in by_code.items()])


def _print_briefly(result: Result, names: Sequence[str]) -> None:
    lines = [
        f"{aspect.capitalize()}: {', '.join(one.replace(' ', _UNBROKEN) for one in scores)}"
        for aspect, scores in brief_scores(result, names).items()
    ]
    _section("Also measured (--full shows their intervals)", lines)


def _print_unmeasured(result: Result, in_full: bool) -> None:
    """Reasons that hold for no main metric share the last line."""
    by_reason = defaultdict(list)
    for name, metric in result.metrics.items():
        if metric.value is None:
            reason = metric.reason or ""
            by_reason[reason if in_full else _without_addresses(reason)].append(name)
    lines, minor = [], []
    for reason, names in by_reason.items():
        if main := [name for name in names if in_full or is_main(name, result)]:
            lines.append(
                f"{listing(main + [name for name in names if name not in main], len(main) + 1)}: {reason}"
            )
        else:
            minor += names
    _section("Not measured", lines + [f"{', '.join(minor)}: --full says why"] * bool(minor))


def _print_caveats(result: Result, shown: Sequence[str]) -> None:
    sections: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, metric in result.metrics.items():
        if metric.conditions:
            sections["Timings"][metric.conditions].append(name)
        elif metric.ci_reason and name in shown:
            sections["No interval"][metric.ci_reason].append(name)
    for title, reasons in sections.items():
        _section(title, [f"{', '.join(names)}: {reason}" for reason, names in reasons.items()])


def _without_addresses(reason: str) -> str:
    """Such reasons then read alike, and share a line."""
    is_download = "://" in reason or "could not be downloaded" in reason
    return "the weights could not be downloaded; --full says where to get them" if is_download else reason


def _print_notices(result: Result, most: int) -> None:
    """Clips that got the same message are named together."""
    by_code: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for notice in result.notices:
        by_code[notice.code][notice.message] += [notice.clip] if notice.clip else []
    lines = []
    for code, messages in by_code.items():
        for message, clips in list(messages.items())[:most]:
            lines.append(
                f"{code} ({listing(clips, max(most, NAMED_CLIPS))}): {message}"
                if clips
                else f"{code}: {message}"
            )
        if len(messages) > most:
            lines.append(f"{code}: {len(messages) - most} more; --full lists all.")
    _section("Notices", lines)


def _section(title: str, lines: Iterable[str]) -> None:
    """Lines are wrapped for a terminal, and left whole for a log, where they may be searched."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(
        width, initial_indent="  ", subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    if wrapped := [wrapper.fill(one_line(line)).replace(_UNBROKEN, " ") for line in lines]:
        typer.echo("\n".join([_bold(title), *wrapped, ""]))


def _bold(text: str) -> str:
    return typer.style(one_line(text), bold=True) if takes_styles() else one_line(text)


def _sides(name: str, clip: ClipResult) -> list[list[Value]]:
    sound = "its own" if clip.generated and clip.sound == clip.generated.path else clip.sound or "none"
    return [
        [name, clip.frames, "generated", *_described(clip.generated)],
        ["", "", "reference", *_described(clip.reference)],
        ["", "", "sound", "", sound],
    ]


def _described(media: Media | None) -> tuple[str, str]:
    """Its picture and its path."""
    if media is None or media.size is None:
        return "", media.path if media else "none"
    matrix = f", {media.matrix} ({media.matrix_from})" if media.matrix else ""
    return f"{media.size[0]}x{media.size[1]}, {media.frames} at {media.rate:.4g} fps{matrix}", media.path
