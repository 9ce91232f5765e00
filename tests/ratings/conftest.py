import pytest


@pytest.fixture
def table(tmp_path):
    def table(header, rows, edit=str):
        text = "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"
        (tmp_path / "ratings.csv").write_text(edit(text), encoding="utf-8", newline="")
        return tmp_path / "ratings.csv"

    return table
