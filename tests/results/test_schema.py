import json

import jsonschema
import pytest

import tfgeval
from tests.footage import MADE, REAL
from tfgeval.results.schema import SHIPPED, schema_text


def test_the_schema_is_current_and_holds_for_real_results():
    assert SHIPPED.read_text() == schema_text(), "run: python -m tfgeval.results.schema"
    schema = json.loads(schema_text())
    data = json.loads(tfgeval.score(MADE, ref=REAL, metrics=["psnr"]).to_json())
    jsonschema.validate(data, schema)
    data["metrics"]["psnr"]["ci95"] = [1]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, schema)
