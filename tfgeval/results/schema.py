"""The JSON Schema of the result file. `result.schema.json`, beside this module, is its shipped copy."""

import json
from pathlib import Path

from tfgeval.files import write_text
from tfgeval.results.model import Result

SHIPPED = Path(__file__).with_name("result.schema.json")


def schema_text() -> str:
    schema = Result.model_json_schema()
    schema["required"] = ["format", *schema["required"]]
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=1) + "\n"


if __name__ == "__main__":
    write_text(SHIPPED, schema_text())
