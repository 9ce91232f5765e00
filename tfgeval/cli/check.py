"""`tfgeval check`."""

from tfgeval.cli import arguments as shared
from tfgeval.errors import InputError


def command(
    runs: shared.Runs,
    ref: shared.Ref = None,
    as_json: shared.Json = False,
    jobs: shared.Jobs = 1,
    no_cache: shared.NoCache = False,
    task: shared.Task = None,
    shift: shared.Shift = None,
    panel: shared.Panel = None,
    face: shared.Face = None,
    matrix: shared.Matrix = None,
    reference_matrix: shared.ReferenceMatrix = None,
    sound_track: shared.SoundTrack = None,
    fps: shared.Fps = None,
) -> None:
    """Show what is paired with what, and what would make a score wrong."""
    given = locals()
    from tfgeval.cli.progress import Bars
    from tfgeval.cli.summary import print_json, print_pairs
    from tfgeval.options import Options
    from tfgeval.scoring import check_runs, nothing_readable

    options = {name: given[name] for name in Options.model_fields if name in given}
    with Bars() as bars:
        results = list(check_runs(runs, ref, jobs=jobs, cache=not no_cache, progress=bars, **options))
    (print_json if as_json else print_pairs)(results)
    for result in results:
        if not result.clips:
            raise InputError(nothing_readable(result))
