"""Transcripts, TextGrids, phone labels, mesh sequences and region files, as people save them."""

# ruff: noqa: RUF001

import numpy as np
import pytest

from tests.features.made import in_turn, put, textgrid
from tfgeval.errors import InputError, Unmeasurable
from tfgeval.features.meshes.vertices import read_region, read_vertices
from tfgeval.features.speech import numbers
from tfgeval.features.speech.alignment import from_tiers
from tfgeval.features.speech.phones import CLASS_OF, nearest_all
from tfgeval.features.speech.textgrid import read_tiers
from tfgeval.features.speech.transcript import read_words, spoken_words

TIERS = {
    "words": [(0, 0.2, ""), (0.2, 0.8, "Amá"), (0.8, 1.0, "<unk>")],
    "phones": in_turn(["", "ɑ", "m", "ə", "spn"]),
}


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("“Don’t,” said Dr. Who—twice…", "don't said doctor who twice"),
        ("In 1984, 1,250 people; 3.5% of 21.", "in nineteen eighty four one thousand two hundred "
         "fifty people three point five percent of twenty one"),
        ("$1, $2.50 & £3 million", "one dollar two dollars fifty and three million pounds"),
        ("the 22nd at 9:05, 007, the '90s", "the twenty second at nine oh five zero zero seven the nineties"),
        ("[music] WELL-KNOWN <unk> {cough} B2", "well known b two"),
        ("9" * 5000, " ".join(["nine"] * 5000)),
    ],
    ids=range(6),
)  # fmt: skip
def test_text_is_read_out(typed, spoken):
    assert spoken_words(typed) == spoken.split()


def test_a_recognisers_colours_are_not_words(tmp_path):
    (tmp_path / "said.txt").write_text("\x1b[32mPut\x1b[0m the m\x1b[38;5;71map\x1b[0m")
    assert read_words(tmp_path / "said.txt") == ["put", "the", "map"]


def test_an_lrs_transcript_gives_only_its_sentence(tmp_path):
    path = put(tmp_path / "a.txt", "Text:  SO WE LEFT\nConf:  4\n\nWORD START END ASDSCORE\nSO 0.1 0.2 5.1\n")
    assert read_words(path) == ["so", "we", "left"]


@pytest.mark.parametrize("short", [False, True])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r", " \n\n"])
def test_every_form_of_textgrid_gives_the_same_phones(tmp_path, short, encoding, newline):
    path = tmp_path / "a.TEXTGRID"
    path.write_bytes(textgrid(TIERS, short).replace("\n", newline).encode(encoding))
    phones = from_tiers(read_tiers(path))
    assert phones.phone.tolist() == ["AA", "M", "AH", "SPN"]
    assert phones.start.tolist() == [0.2, 0.4, 0.6, 0.8]
    assert phones.word.tolist() == [0, 0, 0, 1]
    assert read_words(path) == ["amá"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("hello", "no valid TextGrid"),
        (textgrid(TIERS).partition("        intervals [4]")[0], "cut off"),
        (textgrid(TIERS, short=True).rpartition("0.8\n1.0")[0], "cut off"),
        (textgrid({"a - phones": TIERS["phones"], "b - phones": TIERS["phones"]}), "one speaker"),
        (textgrid({"Mary": TIERS["words"], "John": TIERS["words"]}), "Name one 'phones'"),
    ],
    ids=range(5),
)
def test_a_faulty_textgrid_is_named_with_its_fault(tmp_path, text, said):
    with pytest.raises(InputError, match=f"a.TextGrid.*{said}"):
        read_tiers(put(tmp_path / "a.TextGrid", text))


def test_textgrids_of_the_real_aligner(data):
    ipa = from_tiers(read_tiers(data / "textgrids" / "mfa_michael.TextGrid"))
    assert " ".join(ipa.phone) == "M AA N T R IY AO L F AO R S T AH L AY N ER"
    arpabet = from_tiers(read_tiers(data / "textgrids" / "acoustic_corpus.TextGrid"))
    assert arpabet.phone.tolist() == [label.rstrip("012") for label in arpabet.label]


@pytest.mark.parametrize(
    ("labels", "phones"),
    [
        ("AH0 Y R AX sil sp spn +NSN+", "AH Y R AH SIL SIL SPN SPN"),
        ("ah0 y r iy1 sh_B", "AH Y R IY SH"),
        ("y r ɛ̃ pʰ t͡ʃ aː˥˩ ç ˈoʊ mʲ aw ow", "UW D EH P CH AA K OW M AW OW"),
    ],
)
def test_both_alphabets_share_one_table(labels, phones):
    assert nearest_all(labels.split()) == phones.split()
    assert nearest_all(CLASS_OF) == list(CLASS_OF)


def test_a_tier_of_other_labels_is_no_alignment(tmp_path):
    path = put(tmp_path / "a.TextGrid", textgrid({"phones": in_turn(["hello", "there", "12", "a"])}))
    with pytest.raises(Unmeasurable, match="only 1 of 4 labels"):
        from_tiers(read_tiers(path))


@pytest.mark.parametrize("shape", [(4, 5, 3), (4, 15), (1, 4, 15), (1, 4, 5, 3)])
def test_each_layout_of_a_mesh_sequence(tmp_path, shape):
    path = put(tmp_path / "a.npy", np.arange(60.0).reshape(shape))
    assert np.array_equal(read_vertices(path), np.arange(60).reshape(4, 5, 3))


@pytest.mark.parametrize(
    "content", [np.zeros((4, 7)), np.zeros((0, 5, 3)), np.array([{}], object), "", "text"]
)
def test_anything_else_is_no_mesh_sequence(tmp_path, content):
    with pytest.raises(InputError, match=r"a\.npy"):
        read_vertices(put(tmp_path / "a.npy", content))


@pytest.mark.parametrize(
    "content",
    [
        "2, 7, 11",
        "11;7;2;2\r\n\r\n",
        "Lips of FLAME 2020\nindex\n2\n7 # corner\n11\n",
        '{"lips": [2, 7, 11]}',
        "lips = [2, 7,\n 11]",
        "2.000e+00\n7.000e+00\n1.100e+01",
        np.array([2, 7, 11]),
        np.isin(np.arange(20), [2, 7, 11]),
    ],
)
def test_each_form_of_a_region(tmp_path, content):
    path = put(tmp_path / ("a.txt" if isinstance(content, str) else "a.npy"), content)
    assert read_region(path, 12).tolist() == [2, 7, 11]


@pytest.mark.parametrize(
    "text", ["", "2 -1", "2.5", "3-9", "0 1 1 0", "2 12", ",0\n0,2\n1,7\n2,11", '{"lips": [2], "eyes": [3]}']
)
def test_a_doubtful_region_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"a\.txt"):
        read_region(put(tmp_path / "a.txt", text), 12)


@pytest.mark.parametrize("form", ["cardinal", "ordinal", "year"])
def test_numbers_are_spelt_as_num2words_does(form):
    num2words = pytest.importorskip("num2words").num2words
    large = (10 ** np.random.default_rng(0).uniform(2, 15, 300)).astype(int).tolist()
    for number in range(1100, 2100) if form == "year" else [*range(130), 10**6, *large]:
        theirs = num2words(number, to=form).replace(" and ", " ").replace("-", " ").replace(",", "")
        assert getattr(numbers, form)(number) == theirs
