"""Text files in the encodings that people save them in."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tfgeval.errors import InputError
from tfgeval.files import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text('ab ,"\n€°“ʃəˈ日本م', max_size=30))
def test_unicode_is_read_back_however_odd_it_looks(tmp_path, encoding, text):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize("text", ["é", "Zoë“s café; 5 €", "# coding: koi8-r\n½"])
def test_windows_1252(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a.txt") == text


def test_what_is_no_text_is_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"a\x81\xff")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_text(tmp_path / "a.txt")
    with pytest.raises(InputError, match="not a file"):
        read_text(tmp_path / os.devnull)
