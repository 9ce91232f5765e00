"""`tfgeval score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tfgeval.cli import arguments as shared
from tfgeval.errors import InputError

if TYPE_CHECKING:
    from tfgeval.results.model import Result


def command(
    runs: shared.Runs,
    ref: shared.Ref = None,
    protocol: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="standard (the default), paper, fast, talk3d, speech or mesh."),
    ] = None,
    metrics: Annotated[
        str | None, Option(metavar="A,B", help="These metrics, in place of the protocol's.")
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", help="The result file, or a folder for several; X.csv gets a row for each clip."
        ),
    ] = None,
    as_json: shared.Json = False,
    full: Annotated[bool, Option("--full", help="Print every metric, reason and notice in full.")] = False,
    weights: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="Your own file for a network.")
    ] = None,
    device: Annotated[str, Option(metavar="D", help="auto, cpu, cuda or cuda:N.")] = "auto",
    jobs: shared.Jobs = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Score the clips on a Dask cluster.")
    ] = None,
    batch_size: Annotated[int | None, Option(min=1, metavar="N", help="Frames in hand at a time.")] = None,
    no_cache: shared.NoCache = False,
    task: shared.Task = None,
    shift: shared.Shift = None,
    panel: shared.Panel = None,
    face: shared.Face = None,
    matrix: shared.Matrix = None,
    reference_matrix: shared.ReferenceMatrix = None,
    sound_track: shared.SoundTrack = None,
    fps: shared.Fps = None,
    cropped: Annotated[
        bool, Option("--cropped", help="The clips are face crops: SyncNet takes them whole.")
    ] = False,
    vgg_stride: Annotated[int | None, Option(metavar="N", help="lpips_vgg takes every Nth frame.")] = None,
    aligner: Annotated[str | None, Option(metavar="NAME", help="pocketsphinx (the default) or mfa.")] = None,
    mfa_model: Annotated[Path | None, Option(help="The acoustic model for --aligner mfa.")] = None,
    mfa_dictionary: Annotated[Path | None, Option(help="The dictionary for --aligner mfa.")] = None,
    lip_vertices: Annotated[Path | None, Option(help="For meshes: the indices of the lips.")] = None,
    upper_vertices: Annotated[Path | None, Option(help="For meshes: the indices of the upper face.")] = None,
    template: Annotated[Path | None, Option(help="For meshes: the neutral face.")] = None,
    metric_options: Annotated[
        list[str] | None,
        Option("--metric-option", metavar="NAME=VALUE", help="An option of a plug-in's metric."),
    ] = None,
) -> None:
    """Score generated videos, against real ones where there are any."""
    given = locals()
    from tfgeval.cli.progress import Bars
    from tfgeval.cli.summary import print_json, print_scores
    from tfgeval.networks.weights import parse_overrides
    from tfgeval.options import Options
    from tfgeval.scoring import score_runs

    options = {name: given[name] for name in Options.model_fields if given[name] is not False}
    options["metric_options"] = dict(option.partition("=")[::2] for option in metric_options or ()) or None
    _check_output(output, len(runs))
    results: list[Result] = []
    with Bars() as bars:
        for result in score_runs(
            runs,
            ref,
            protocol=protocol,
            metrics=metrics,
            weights=parse_overrides(weights or []),
            device=device,
            jobs=jobs,
            scheduler=scheduler,
            cache=not no_cache,
            batch_size=batch_size,
            progress=bars,
            **options,
        ):
            _name_apart(result, results)
            results.append(result)
            if output and _takes_clips(output):
                _save_clips(results, output)
            elif output:
                _save(result, _target(output, result, len(runs)))
    if as_json:
        print_json(results)
    else:
        print_scores(results, full)
    for result in results:
        _require_values(result, named=metrics is not None)


def _check_output(output: Path | None, runs: int) -> None:
    """Before the work, so that none is lost."""
    from tfgeval.outputs import RESULT, check_output, require_writable
    from tfgeval.results.tables.clips import CLIP_TABLE

    if output is None:
        return
    if _takes_clips(output):
        check_output(output, CLIP_TABLE)
        return
    if runs > 1 and (output.is_file() or (output.suffix.lower() == ".json" and not output.is_dir())):
        raise InputError(f"-o {output}: several runs give several files. Name a folder.")
    if runs > 1 or output.is_dir():
        require_writable(output)
    else:
        check_output(output, RESULT)


def _save(result: "Result", path: Path) -> None:
    """A run that scored nothing replaces no earlier result."""
    from tfgeval.outputs import RESULT, write_output

    scored = any(metric.value is not None for metric in result.metrics.values())
    if scored or (result.clips and not path.exists()):
        write_output(path, result.to_json(), RESULT)


def _takes_clips(output: Path) -> bool:
    return output.suffix.lower() == ".csv" and not output.is_dir()


def _save_clips(results: "list[Result]", path: Path) -> None:
    from tfgeval.outputs import write_output
    from tfgeval.results.tables.clips import CLIP_TABLE, clip_table
    from tfgeval.results.tables.formats import render

    if any(result.clips for result in results):
        write_output(path, render([clip_table(results)], "csv"), CLIP_TABLE)


def _name_apart(result: "Result", earlier: "list[Result]") -> None:
    taken, name, number = {other.name.casefold() for other in earlier}, result.name, 1
    while result.name.casefold() in taken:
        number += 1
        result.name = f"{name}-{number}"


def _target(output: Path, result: "Result", runs: int) -> Path:
    from urllib.parse import quote

    return output / f"{quote(result.name, safe=' +=,()')}.json" if runs > 1 or output.is_dir() else output


def _require_values(result: "Result", named: bool) -> None:
    from tfgeval.scoring import nothing_readable

    if not result.clips:
        raise InputError(nothing_readable(result))
    null = {name: metric.reason for name, metric in result.metrics.items() if metric.value is None}
    if null and (named or len(null) == len(result.metrics)):
        name, reason = next(iter(null.items()))
        raise InputError(f"{name} could not be computed for {result.name}: {reason}")
