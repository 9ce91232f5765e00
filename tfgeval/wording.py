"""Lists, counts and shares in a sentence."""

from collections.abc import Collection


def listing(names: Collection[str], most: int = 5) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(list(names)[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """Rounded down, so that a share under a limit never reads as the limit."""
    return f"{int(100 * share + 1e-9)}%"
