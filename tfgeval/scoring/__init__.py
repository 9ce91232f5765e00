"""Scoring from Python: the same work as `tfgeval score` and `tfgeval check`."""

from tfgeval.scoring.api import Listener, check, check_runs, score, score_runs

__all__ = ["Listener", "check", "check_runs", "score", "score_runs"]
