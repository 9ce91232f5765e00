"""Opinion scores and preferences from a ratings table, and how well automatic metrics follow them."""

from tfgeval.ratings.model import Study
from tfgeval.ratings.study import analyse

__all__ = ["Study", "analyse"]
