"""Scoring arrays from a training loop, through the same engine as files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from tfgeval.engine.assemble import assemble
from tfgeval.engine.fetch import with_weights
from tfgeval.engine.graph import signature
from tfgeval.engine.guest import as_guest
from tfgeval.engine.kept import KeptClips
from tfgeval.engine.plan import Plan, make_plan, own_weights
from tfgeval.engine.run import Engine
from tfgeval.engine.task import with_task
from tfgeval.errors import InputError
from tfgeval.media.probe import DEFAULT_RATE
from tfgeval.media.tensors import ValueRange, checked_range
from tfgeval.metrics.catalogue import Chosen
from tfgeval.networks.weights import Weights
from tfgeval.progress import unheard
from tfgeval.results.model import Result
from tfgeval.runs.arrays import GivenClip, split_batch
from tfgeval.runs.model import Run
from tfgeval.store import Store, cache_bytes, cache_folder

OWN_CACHE_BYTES = 256 * 2**20
CLIPS_BETWEEN_TRIMS = 50


class Evaluator:
    """Scores clips that are held as NumPy arrays or torch tensors. It writes no video and keeps no pixels.

    ```python
    evaluator = tfgeval.Evaluator(metrics=["psnr", "sync_corr"], fps=25)
    evaluator.update(generated, reference=real, audio=samples, sample_rate=16000)
    result = evaluator.compute()
    ```

    Args:
        metrics: Names or `Metric` objects, in place of the protocol's list.
        protocol: A shipped protocol's name, or a file. The default is `standard`.
        fps: The frame rate of all the clips.
        value_range: For frames of floats, the values of black and of white, such as `(-1, 1)`.
        name: What the result is called.
        weights: Your own file for a network, by the network's name.
        device: Where the networks run: `auto`, `cpu`, `cuda` or `cuda:N`.
        cache: Whether to use the feature cache on disk. Without it, the evaluator has a small one of its own.
        batch_size: How many frames are in hand at a time. It changes no number.
        **options: The other options of `score`, such as `task="one-shot"`.
    """

    def __init__(
        self,
        metrics: Chosen | None = None,
        *,
        protocol: str | Path | None = None,
        fps: float = 25,
        value_range: ValueRange | None = None,
        name: str = "arrays",
        weights: Mapping[str, str | Path] | None = None,
        device: str = "auto",
        cache: bool = False,
        batch_size: int | None = None,
        **options: Any,
    ) -> None:
        self._asked = make_plan(Run(name, Path(), []), protocol, metrics, {"fps": fps, **options})
        self._value_range = checked_range(value_range)
        self._machine = weights, device, cache, batch_size
        self._plan: Plan | None = None
        self._kept = KeptClips()
        self._start()

    def update(
        self,
        generated: Any,
        reference: Any = None,
        *,
        audio: Any = None,
        sample_rate: int | None = None,
        reference_audio: Any = None,
        transcript: str | Sequence[str] | None = None,
        name: str | Sequence[str] | None = None,
        group: str | Sequence[str] | None = None,
        value_range: ValueRange | None = None,
    ) -> None:
        """Score one clip, or a batch of clips. For a batch, every argument has one entry for each clip.

        Args:
            generated: Frames x height x width x 3, or frames x 3 x height x width, in RGB. A batch has one
                more axis in front, or is a list of clips.
            reference: The real clip, or one photo, in the same form.
            audio: The sound that goes with the generated frames: floats from -1 to 1, or int16.
            sample_rate: Samples a second. It is needed with any sound.
            reference_audio: The real clip's sound, where that is another.
            transcript: The words that are spoken.
            name: The clip's name. Without one, clips are numbered.
            group: A group to sum up the clip with, such as its speaker.
            value_range: In place of the evaluator's own.

        Raises:
            InputError: For a wrong shape, type or range. Nothing is added then.
        """
        given = GivenClip(generated, reference, audio, reference_audio, transcript, name, group)
        clips = split_batch(given)
        self._kept.require_new([clip.name for clip in clips])
        fps, value_range = (
            self._asked.options.fps or DEFAULT_RATE,
            checked_range(value_range) or self._value_range,
        )
        with as_guest(self._engine.runtime), TemporaryDirectory(dir=self._folder.name) as folder:
            items = [
                clip.item(Path(folder, str(number)), fps, value_range, sample_rate)
                for number, clip in enumerate(clips)
            ]
            run = replace(self._asked.run, items=items)
            plan = self._plan or self._first_plan(run)
            scored = list(self._engine.scored(replace(plan, run=run), lambda done, total: None))
        self._plan = replace(plan, run=replace(plan.run, items=[]))
        for clip, one in zip(clips, scored, strict=True):
            self._kept.add(one, clip.name)
            if len(self._kept) % CLIPS_BETWEEN_TRIMS == 0:
                self._trim()

    def compute(self) -> Result:
        """The result of all clips since the last `reset`, as `tfgeval.score` returns it. More may follow."""
        if self._plan is None:
            raise InputError("The evaluator has seen no clip. Call update before compute.")
        with as_guest(self._engine.runtime):
            return assemble(self._plan, self._kept, self._engine.weights)

    def reset(self) -> None:
        """Forget the clips. The networks stay loaded."""
        self._plan = None
        self._kept = KeptClips()
        self._trim()

    def merge(self, *others: "Evaluator | Iterable[Evaluator]") -> Self:
        """Add the clips of other evaluators, such as those that other ranks have pickled and sent.

        A named clip that two of them hold, as when a sampler pads its last batch, counts once.
        """
        for other in _each(others):
            if other is self or other._plan is None:
                continue
            ours, theirs = self._signatures(), other._signatures()
            if differing := sorted(ours ^ theirs if self._plan else self._asked_for() ^ other._asked_for()):
                raise InputError(
                    f"The evaluators differ in {differing[0]}. Give them one task and the same options."
                )
            self._plan = self._plan or other._plan
            self._kept.extend(other._kept)
        return self

    def __getstate__(self) -> dict[str, Any]:
        import cloudpickle  # a metric may hold a lambda

        state = self._asked, self._plan, self._value_range, self._machine, self._kept
        return {"state": cloudpickle.dumps(state)}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        import cloudpickle

        self._asked, self._plan, self._value_range, self._machine, self._kept = cloudpickle.loads(
            pickled["state"]
        )
        self._start()

    def _first_plan(self, run: Run) -> Plan:
        """The first clips settle the task, where none is stated, and the stand-ins."""
        plan = with_task(replace(self._asked, run=run), self._engine)
        return with_weights(plan, self._engine.weights, unheard)

    def _start(self) -> None:
        weights, device, cache, batch_size = self._machine
        self._folder = TemporaryDirectory(prefix="tfgeval-")
        self._cache_bytes = cache_bytes() if cache else OWN_CACHE_BYTES
        store = Store(cache_folder().absolute() if cache else Path(self._folder.name))
        self._engine = Engine(Weights(weights, entries=own_weights([self._asked])), store, device, batch_size)

    def _trim(self) -> None:
        if self._engine.store.grown:
            self._engine.store.trim(self._cache_bytes)

    def _signatures(self) -> set[str]:
        return self._signed(self._plan or self._asked)

    def _asked_for(self) -> set[str]:
        return self._signed(self._asked)

    def _signed(self, plan: Plan) -> set[str]:
        signatures = {signature(metric, plan.options, self._engine.weights) for metric in plan.metrics}
        return signatures | {f"the task {plan.options.task}"}


def _each(evaluators: Iterable[Any]) -> Iterator[Evaluator]:
    for one in evaluators:
        if isinstance(one, list | tuple):
            yield from _each(one)
        elif isinstance(one, Evaluator):
            yield one
        else:
            raise InputError(
                f"merge was given a {type(one).__name__}. It takes evaluators, or a list of them."
            )
