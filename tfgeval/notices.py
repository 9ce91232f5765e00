"""A finding about the input that the reader of a score should know."""

from pydantic import BaseModel, ConfigDict


class Notice(BaseModel):
    model_config = ConfigDict(frozen=True)

    code: str
    clip: str | None = None
    message: str
