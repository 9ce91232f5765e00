"""What to compute for one run, from the caller's arguments, the run's own file and the protocol."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfgeval.documents import validate
from tfgeval.engine import graph
from tfgeval.errors import InputError
from tfgeval.features.base import FrameFeature
from tfgeval.inspection import faces
from tfgeval.metrics import catalogue
from tfgeval.metrics.base import Metric
from tfgeval.networks.download import Progress
from tfgeval.networks.weights import Weights
from tfgeval.options import Options
from tfgeval.runs import listing
from tfgeval.runs.model import Run
from tfgeval.scoring.protocol import DEFAULT, Protocol, load_protocol, metric_names, stated_in_file

_WITHOUT_PICTURES = {listing.MESH, listing.TABLE, *listing.SOUNDS}


@dataclass(frozen=True)
class Plan:
    run: Run
    protocol: Protocol
    """With the metrics and options that hold for this run."""

    @property
    def metrics(self) -> list[Metric]:
        return [catalogue()[name] for name in self.protocol.metrics]

    @property
    def options(self) -> Options:
        return self.protocol.options


def make_plan(
    run: Run, protocol: str | Path | None, metrics: str | Iterable[str] | None, options: Mapping[str, Any]
) -> Plan:
    """The caller's options overrule the run's, and those the protocol's. Named metrics replace its list."""
    names = None if metrics is None else metric_names(metrics)
    if names == []:
        raise InputError("--metrics is empty. Name some, as in --metrics psnr,ssim.")
    if protocol is not None:
        chosen = load_protocol(protocol, Path())
    elif run.settings.protocol or not names:
        chosen = load_protocol(run.settings.protocol or DEFAULT, run.folder)
    else:
        chosen = Protocol(metrics=names)
    stated = chosen.options.model_dump(exclude_unset=True) | stated_in_file(
        run.settings.options, run.folder / "run.toml"
    )
    stated |= {"task": run.settings.task} if run.settings.task else {}
    stated |= {key: value for key, value in options.items() if value is not None}
    update: dict[str, Any] = {"options": validate(Options, stated, "Option")}
    if names:
        update |= {"name": "custom", "metrics": names, "fallbacks": {}}
    _check_files(update["options"])
    return Plan(run, chosen.model_copy(update=update))


def _check_files(options: Options) -> None:
    for name in ("lip_vertices", "upper_vertices", "template"):
        if (path := getattr(options, name)) and not path.is_file():
            raise InputError(f"--{name.replace('_', '-')}: {path} is not a file. Check the path.")


def with_weights(plan: Plan, weights: Weights, progress: Progress | None) -> Plan:
    """Fetch what the run can use, and add the protocol's stand-ins for what cannot be had."""
    if not (items := plan.run.items):
        return plan
    holdings = graph.Holdings(
        reference=any(item.reference for item in items),
        pictures=any(item.generated.path.suffix.lower() not in _WITHOUT_PICTURES for item in items),
        transcripts=any(item.text for item in items),
        untranscribed=not all(item.text for item in items),
    )
    names, _ = _fetch(plan.protocol, weights, progress, holdings)
    return Plan(plan.run, plan.protocol.model_copy(update={"metrics": names}))


def protocol_weights(protocol: Protocol, weights: Weights, progress: Progress | None) -> list[str]:
    """Fetch what any run of videos could use, and name it."""
    return _fetch(protocol, weights, progress, graph.Holdings())[1]


def _fetch(
    protocol: Protocol, weights: Weights, progress: Progress | None, holdings: graph.Holdings
) -> tuple[list[str], list[str]]:
    """The metrics with their stand-ins, and the weights of them all."""
    options = protocol.options

    def needed(names: Iterable[str]) -> list[str]:
        groups = [catalogue()[name].inputs for name in names]
        wanted = {w for inputs in groups for w in holdings.weights(inputs, options)}
        features = graph.closure((feature for inputs in groups for feature in inputs), options)
        if any(
            isinstance(f, FrameFeature) and f.one_face and wanted & set(f.weights(options)) for f in features
        ):
            wanted |= set(faces.WEIGHTS)  # so that every network is told the same face
        weights.fetch(wanted, progress)
        return sorted(wanted)

    needed(protocol.metrics)
    names = []
    for name in protocol.metrics:
        names.append(name)
        if name in protocol.fallbacks and not all(map(weights.has, needed([name]))):
            names.append(protocol.fallbacks[name])
    return list(dict.fromkeys(names)), needed(names)
