from random import Random

import pytest

from zsdx.data.markup import held_out_texts, parse, read_marked, sign_codes, training_texts
from zsdx.data.phrases import wordings
from zsdx.data.text_augmentation import augmented, mirrored
from zsdx.errors import DataError
from zsdx.language.mention import Mention, Place


def test_a_line_gives_its_plain_text_and_its_marks():
    marked = parse(r"Late:\n{hydro|eff|m|L late}{pneumothorax|ptx|r|mid up or}")
    assert marked.text == "Late:\nhydropneumothorax"
    assert marked.mentions == (
        Mention(6, 11, "pleural effusion", "possible", Place("left"), stage="late"),
        Mention(11, 23, "pneumothorax", "rare", Place(zone="upper and middle"), join="or"),
    )


def test_an_unknown_code_is_named_with_its_line(tmp_path):
    (path := tmp_path / "mine.txt").write_text("{Haze|ggo|p}\n{Haze|ggo|p|left}\n")
    with pytest.raises(DataError, match=r"Line 2 .* 'left'"):
        read_marked(path)


def test_held_out_text_is_never_trained_on():
    trained = [marked.text.lower() for marked in training_texts()]
    assert {marked.text.lower() for marked in held_out_texts("test")}.isdisjoint(trained)
    phrases = [phrase for sign in sign_codes().values() for [phrase] in wordings(sign, "held_out")]
    everything = "\n".join(trained)
    assert len(phrases) > 20
    assert [phrase for phrase in phrases if phrase in everything] == []


def test_mirroring_swaps_the_words_and_the_marks_together():
    marked = mirrored(parse("Left {mass|mas|p|L}, RLL {haze|ggo|p|R low}, b/l {effusions|eff|p|B}"))
    assert marked == parse("right {mass|mas|p|R}, lll {haze|ggo|p|L low}, b/l {effusions|eff|p|B}")


def test_augmentation_keeps_each_mark_on_its_words():
    original = parse("No {effusion|eff|a} here, but {zzz|cav|m|R} on the right and {consolidation|con|p}.")
    changed = [augmented(original, Random(seed)) for seed in range(200)]
    for marked in changed:
        first, middle, last = marked.mentions
        assert [mention.polarity for mention in marked.mentions] == ["absent", "possible", "present"]
        assert marked.text[middle.start : middle.end] == "zzz"
        assert marked.text[middle.end : last.start].split()[2] == middle.place.side
        assert (first.start, marked.text[last.end :].strip(".")) == (3, "")
    assert len({marked.mentions[0].sign for marked in changed}) > 10
