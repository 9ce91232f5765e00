"""How each metric responds to known faults in real clips: the tables of docs/validation.md.

    TFGEVAL_TEST_DATA=DIR python -m benchmarks.validation FOLDER

FOLDER keeps the faulty clips and the results. Stopped and started again, it goes on from the cache.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import tfgeval
from benchmarks.faults import FAULTS, Fault, make_run
from benchmarks.takes import data_folder
from tfgeval.engine.graph import closure
from tfgeval.features.base import FrameFeature, PairFeature
from tfgeval.features.inputs import OwnSound, Sound
from tfgeval.metrics.base import Metric
from tfgeval.metrics.catalogue import catalogue
from tfgeval.networks.face_mesh import WEIGHTS
from tfgeval.networks.weights import parse_overrides
from tfgeval.options import Options
from tfgeval.results.gate import gate
from tfgeval.results.model import Result
from tfgeval.results.tables.formats import Cell, Table, number, render

Results = dict[str, Result]
"""By fault."""


def is_costly(metric: Metric) -> bool:
    """Whether it runs a network other than the face mesh, on clips with transcripts."""
    features = closure(metric.inputs, Options())
    return any(set(feature.weights()) - {*WEIGHTS, "person_mask"} for feature in features)


def can_respond(metric: Metric, fault: Fault) -> bool:
    senses = (Sound, OwnSound) if fault.in_sound else (FrameFeature, PairFeature)
    return any(isinstance(feature, senses) for feature in closure(metric.inputs, Options()))


def measure(
    folder: Path, faults: Sequence[str], metrics: Sequence[Metric], count: int, weights: dict
) -> Results:
    """The first fault is the baseline; a metric without a value there is dropped."""
    every = sorted((data_folder() / "grid" / "s1").glob("*.mpg"))
    takes = [every[number * len(every) // count] for number in range(count)]
    results: Results = {}
    for name in faults:
        names = [metric.name for metric in metrics if not results or can_respond(metric, FAULTS[name])]
        if not names:
            continue
        with TemporaryDirectory() as scratch:
            run = make_run(Path(scratch), FAULTS[name], takes, folder / name)
            task = None if FAULTS[name].in_sound else "self-driven"  # or shuffled frames would be one-shot
            results[name] = tfgeval.score(run, metrics=names, vgg_stride=25, task=task, weights=weights)
        results[name].save(folder / f"{name}-{count}.json")
        metrics = [metric for metric in metrics if results[faults[0]].metrics[metric.name].value is not None]
    return results


def cells(result: Result, baseline: Result, intervals: bool) -> dict[str, Cell]:
    """Bold where the default gate fails; with an exclamation mark where the fault scores clearly better."""
    checks = {check.name: check for check in gate(result, baseline).checks}
    found = {}
    for name, about in result.metrics.items():
        text = number(about.value, about.digits, about.ci95 if intervals else None).text
        check = checks[name]
        fooled = check.message == "better" and abs(check.change or 0) > (check.tolerance or 0)
        found[name] = Cell(
            "null" if about.value is None else text + " !" * fooled, bold=check.status == "failed"
        )
    return found


def tables(groups: dict[int, Results], intervals: bool) -> list[Table]:
    """One for the faults in the picture, and one for those in the sound."""
    made = []
    for title, in_sound in (("Faults in the picture", False), ("Faults in the sound", True)):
        faults = [name for name, fault in FAULTS.items() if name != "none" and fault.in_sound == in_sound]
        faults = [name for name in faults if any(name in results for results in groups.values())]
        rows = []
        for count, results in groups.items():
            columns = [
                cells(results[n], results["none"], intervals) for n in ("none", *faults) if n in results
            ]
            shown = [name for name in columns[0] if all(name in column for column in columns)]
            rows += [
                [name, count, *(column[name] for column in columns)] for name in shown if len(columns) > 1
            ]
        made += [Table(["Metric", "Takes", "none", *faults], rows, title)] if rows else []
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--takes", type=int, default=20)
    parser.add_argument("--few", type=int, default=4, help="takes for the costly networks; 0 skips them")
    parser.add_argument("--faults", default=",".join(list(FAULTS)[1:]))
    parser.add_argument("--metrics", default=",".join(catalogue()))
    parser.add_argument("--intervals", action="store_true")
    parser.add_argument("--weights", action="append", default=[], metavar="NAME=FILE")
    given = parser.parse_args()
    weights = parse_overrides(given.weights)
    metrics = [metric for name in given.metrics.split(",") if not (metric := catalogue()[name]).per_run]
    groups: dict[int, list[Metric]] = {given.takes: []}
    for metric in metrics:
        groups.setdefault(given.few if is_costly(metric) else given.takes, []).append(metric)
    faults = ["none", *given.faults.split(",")]
    results = {
        n: measure(given.folder, faults, chosen, n, weights) for n, chosen in groups.items() if n and chosen
    }
    print(render(tables(results, given.intervals), "markdown"))
    lacking = [
        name for group in results.values() for name, m in group["none"].metrics.items() if m.value is None
    ]
    print("No value on these clips or this machine:", ", ".join(lacking) or "none")


if __name__ == "__main__":
    main()
