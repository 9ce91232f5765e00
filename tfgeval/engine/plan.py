"""What to compute for one run, from the caller's arguments, the run's own file and the protocol."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tfgeval.documents import validate
from tfgeval.engine import graph
from tfgeval.errors import InputError, unknown
from tfgeval.features.base import Feature, Maybe, option_fields
from tfgeval.features.inputs import ClipInput
from tfgeval.metrics.base import Metric
from tfgeval.metrics.catalogue import Chosen, choose
from tfgeval.networks.registry import WeightsFile
from tfgeval.options import Options
from tfgeval.protocol import DEFAULT, Protocol, load_protocol, stated_in_file
from tfgeval.runs.model import Run


@dataclass(frozen=True)
class Plan:
    run: Run
    protocol: Protocol
    """For its name, version and fallbacks."""
    metrics: Sequence[Metric]
    options: Options

    @property
    def clip_metrics(self) -> list[Metric]:
        return [metric for metric in self.metrics if not metric.per_run]


def make_plan(
    run: Run, protocol: str | Path | None, metrics: Chosen | None, given: Mapping[str, Any]
) -> Plan:
    """The `given` options overrule the run's, and those the protocol's. Named metrics replace its list."""
    named = None if metrics is None else choose(metrics)
    if named == []:
        raise InputError("--metrics is empty. Name some, as in --metrics psnr,ssim.")
    if protocol is not None:
        chosen = load_protocol(protocol)
    elif run.settings.protocol or not named:
        chosen = load_protocol(run.settings.protocol or DEFAULT, run.folder)
    else:
        chosen = Protocol.model_construct(metrics=[])
    options = _options(run, chosen, given)
    if named:
        chosen = chosen.model_copy(update={"name": "custom", "fallbacks": {}})
    measured = named or choose(chosen.metrics)
    features = graph.closure((feature for metric in measured for feature in metric.inputs), options)
    _check_ids(features)
    return Plan(run, chosen, measured, _with_typed_metric_options(options, features))


def _options(run: Run, protocol: Protocol, given: Mapping[str, Any]) -> Options:
    layers: list[dict[str, Any]] = [
        protocol.options.model_dump(exclude_unset=True),
        stated_in_file(run.settings.options, run.folder / "run.toml"),
        {"task": run.settings.task, **{key: value for key, value in given.items() if value is not None}},
    ]
    stated = {key: value for layer in layers for key, value in layer.items() if value is not None}
    options = validate(Options, stated, "Option")
    for name in ("lip_vertices", "upper_vertices", "template"):
        if (path := getattr(options, name)) and not path.is_file():
            raise InputError(f"--{name.replace('_', '-')}: {path} is not a file. Check the path.")
    merged = {key: value for layer in layers for key, value in layer.get("metric_options", {}).items()}
    return options.model_copy(update={"metric_options": merged}) if merged else options


def _check_ids(features: Iterable[Feature]) -> None:
    """Two features with one id would be served each other's values."""
    owners: dict[str, type] = {}
    for kind in {type(feature) for feature in features if not isinstance(feature, Maybe | ClipInput)}:
        if not getattr(kind, "id", None):
            raise InputError(f'The feature {kind.__name__} has no id. Add a line such as id = "my_feature".')
        if (other := owners.setdefault(kind.id, kind)) is not kind:
            raise InputError(f"{kind.__name__} and {other.__name__} share the id {kind.id!r}. Change one.")


def _with_typed_metric_options(options: Options, features: Iterable[Feature]) -> Options:
    """Each is converted to the type of the field that takes it."""
    kinds = {name: kind for feature in features for name, kind in option_fields(feature).items()}
    known, typed = kinds.keys() - Options.model_fields.keys(), {}
    for name, value in options.metric_options.items():
        if name not in known:
            raise unknown("metric option", name, known)
        try:
            typed[name] = TypeAdapter(kinds[name]).validate_python(value)
        except ValidationError as error:
            raise InputError(f"The metric option {name} is {value!r}. {error.errors()[0]['msg']}.") from error
    return options.model_copy(update={"metric_options": typed}) if typed else options


def own_weights(plans: Iterable[Plan]) -> dict[str, WeightsFile]:
    """The weights that outside metrics bring."""
    return {name: file for plan in plans for metric in plan.metrics for name, file in metric.weights.items()}
