"""A gate's outcome for people, for job summaries and for CI servers."""

from xml.etree import ElementTree

from tfgeval.results.gate import Check, Outcome
from tfgeval.results.tables.formats import Cell, Format, Table, Value, markdown_text, number, one_line, render
from tfgeval.wording import listing

_ORDER = ("failed", "unclear", "passed", "skipped")


def headline(outcome: Outcome) -> str:
    counts = {status: sum(check.status == status for check in outcome.checks) for status in _ORDER}
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
    word = "passed" if outcome.passed else "FAILED"
    return f"Gate {word}: {outcome.candidate} against {outcome.baseline} ({tally})"


def explained(check: Check) -> str:
    clips = listing([f"{name} ({what})" for name, what in check.clips.items()], 8)
    return f"{check.name}: {check.message.rstrip('.')}." + (f" Clips: {clips}." if clips else "")


def as_text(outcome: Outcome) -> str:
    """The verdict comes last, where the end of a log shows it."""
    findings = [f"{check.status.upper()} {explained(check)}" for check in _findings(outcome)]
    return "\n".join([_table(outcome, "text"), *map(one_line, [*findings, headline(outcome)])]) + "\n"


def as_markdown(outcome: Outcome) -> str:
    findings = [f"- **{check.status}** {markdown_text(explained(check))}" for check in _findings(outcome)]
    parts = [f"## {markdown_text(headline(outcome))}", "\n".join(findings), _table(outcome, "markdown")]
    return "\n\n".join(filter(None, parts))


def as_junit(outcome: Outcome) -> str:
    statuses = [check.status for check in outcome.checks]
    counts = {"tests": len(statuses), "failures": statuses.count("failed"), "errors": 0}
    totals = {key: str(count) for key, count in counts.items()}
    root = ElementTree.Element("testsuites", totals)
    title = one_line(f"tfgeval gate: {outcome.candidate} against {outcome.baseline}")
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name=title, skipped=str(statuses.count("skipped"))
    )
    for check in outcome.checks:
        case = ElementTree.SubElement(suite, "testcase", classname="tfgeval.gate", name=one_line(check.name))
        tag = {"failed": "failure", "skipped": "skipped"}.get(check.status, "system-out")
        detail = ElementTree.SubElement(
            case, tag, {} if tag == "system-out" else {"message": one_line(check.message)}
        )
        detail.text = "\n".join(
            map(one_line, [check.message, *(f"{k}: {v}" for k, v in check.clips.items())])
        )
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"


def _findings(outcome: Outcome) -> list[Check]:
    return [check for status in _ORDER[:2] for check in outcome.checks if check.status == status]


def _table(outcome: Outcome, form: Format) -> str:
    rows: list[list[Value]] = [
        [
            check.name,
            Cell(check.status, bold=check.status == "failed"),
            number(check.baseline, check.digits),
            number(check.candidate, check.digits),
            number(check.change, check.digits, check.ci95, "+"),
            number(check.tolerance, check.digits),
            "" if check.status in _ORDER[:2] else check.message,
        ]
        for check in sorted(outcome.checks, key=lambda check: _ORDER.index(check.status))
    ]
    return render(
        [Table(["Check", "Status", "Baseline", "Candidate", "Change [95%]", "Tolerance", "Note"], rows)], form
    )
