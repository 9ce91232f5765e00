"""A gate's ruling for people, for job summaries and for CI servers."""

from xml.etree import ElementTree

from tfgeval.results.checks import Check
from tfgeval.results.gate import IGNORED, NO_BASELINE, NOT_GATED, Ruling
from tfgeval.results.tables.formats import Cell, Format, Table, Value, markdown_text, number, one_line, render
from tfgeval.wording import listing

_ORDER = ("failed", "unclear", "passed")


def headline(ruling: Ruling) -> str:
    counts = {status: sum(check.status == status for check in ruling.checks) for status in _ORDER}
    tally = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
    word = "passed" if ruling.passed else "FAILED"
    return f"Gate {word}: {ruling.candidate} against {ruling.baseline} ({tally})"


def explained(check: Check) -> str:
    clips = listing([f"{name} ({what})" for name, what in check.clips.items()], 8)
    return f"{check.name}: {check.message.rstrip('.')}." + (f" Clips: {clips}." if clips else "")


def gaps(ruling: Ruling) -> list[str]:
    """What a pass does not speak of: whole aspects, and metrics that the baseline meant to be checked."""
    left_out: dict[str, list[str]] = {}
    for check in ruling.checks:
        if check.status == "skipped" and check.message not in (NO_BASELINE, NOT_GATED, IGNORED):
            left_out.setdefault(check.message.rstrip("."), []).append(check.name)
    lines = [f"Left out: {', '.join(names)} ({why})." for why, names in left_out.items()]
    return lines + ([f"Not checked: {', '.join(ruling.unchecked)}."] if ruling.unchecked else [])


def as_text(ruling: Ruling) -> str:
    """The verdict comes last, where the end of a log shows it."""
    findings = [f"{check.status.upper()} {explained(check)}" for check in _findings(ruling)]
    return (
        "\n".join([_table(ruling, "text"), *map(one_line, [*findings, *gaps(ruling), headline(ruling)])])
        + "\n"
    )


def as_markdown(ruling: Ruling) -> str:
    findings = [f"- **{check.status}** {markdown_text(explained(check))}" for check in _findings(ruling)]
    title = f"## {markdown_text(headline(ruling))}"
    parts = [title, "\n".join(findings), *map(markdown_text, gaps(ruling)), _table(ruling, "markdown")]
    return "\n\n".join(filter(None, parts))


def as_junit(ruling: Ruling) -> str:
    checks = [check for check in ruling.checks if check.status != "skipped"]
    if lines := gaps(ruling):
        checks.append(Check(name="not checked", status="skipped", message=" ".join(lines)))
    statuses = [check.status for check in checks]
    counts = {"tests": len(statuses), "failures": statuses.count("failed"), "errors": 0}
    totals = {key: str(count) for key, count in counts.items()}
    root = ElementTree.Element("testsuites", totals)
    title = one_line(f"tfgeval gate: {ruling.candidate} against {ruling.baseline}")
    suite = ElementTree.SubElement(
        root, "testsuite", totals, name=title, skipped=str(statuses.count("skipped"))
    )
    for check in checks:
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


def _findings(ruling: Ruling) -> list[Check]:
    return [check for status in _ORDER[:2] for check in ruling.checks if check.status == status]


def _table(ruling: Ruling, form: Format) -> str:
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
        for status in _ORDER
        for check in ruling.checks
        if check.status == status
    ]
    return render(
        [Table(["Check", "Status", "Baseline", "Candidate", "Change [95%]", "Tolerance", "Note"], rows)], form
    )
