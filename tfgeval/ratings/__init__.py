"""User studies: the page that raters get, what their answers come to, and how well metrics follow them."""

from tfgeval.ratings.analysis import analyse
from tfgeval.ratings.model import Study

__all__ = ["Study", "analyse"]
