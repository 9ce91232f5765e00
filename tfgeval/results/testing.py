"""The gate as an assertion, for pytest or any other test runner."""

from pathlib import Path

from tfgeval.results.gate import Ruling, gate
from tfgeval.results.gate_output import as_text
from tfgeval.results.loading import ResultOrFile
from tfgeval.results.rules import Rules


def assert_no_regression(
    candidate: ResultOrFile, baseline: ResultOrFile, rules: Rules | str | Path | None = None
) -> Ruling:
    """Fail with the gate's own text. Each result is a file, or what `tfgeval.score` returns."""
    __tracebackhide__ = True
    ruling = gate(candidate, baseline, rules)
    if not ruling.passed:
        raise AssertionError("The candidate regressed.\n" + as_text(ruling))
    return ruling
