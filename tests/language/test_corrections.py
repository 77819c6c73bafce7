import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zsdx
from zsdx.language.corrections import IGNORED, Wording, carried_over, from_stored, to_stored
from zsdx.language.mention import Mention, Place

TEXT = "Haze in the left lung. No effusion. Zebra stripes."


def at(words, sign, text=TEXT, **said):
    return Mention(text.index(words), text.index(words) + len(words), sign, **said)


def test_a_correction_changes_ignores_or_adds_a_mention(model):
    corrections = [
        at("Haze", "nodule", polarity="possible", place=Place("right", "upper")),
        at("effusion", IGNORED),
        at("Zebra stripes", "reticular pattern"),
    ]
    changed, ignored, added = model.explain(Wording(TEXT, corrections))
    assert (changed.sign, changed.polarity, changed.place) == ("nodule", "possible", Place("right", "upper"))
    assert (ignored.used, ignored.sign) == (False, "")
    assert (added.used, added.sign, added.text) == (True, "reticular pattern", "Zebra stripes")
    assert all(clause.corrected and not clause.doubtful for clause in (changed, ignored, added))


def test_a_disease_is_borrowed_with_its_corrections(model):
    library = {"Zebra lung": Wording("Zebra stripes.", [Mention(0, 13, "scarring")])}
    [clause] = model.describe("X", "Like Zebra lung, but on the left.", library).clauses
    assert (clause.sign, clause.place.side) == ("scarring", "left")


def test_a_correction_to_an_unknown_sign_is_refused(model):
    with pytest.raises(zsdx.DescriptionError, match="unicorn"):
        model.describe("X", Wording(TEXT, [at("Haze", "unicorn")]))


@pytest.mark.parametrize(
    ("after", "kept"),
    [
        (f"Cough. {TEXT}", True),
        (TEXT.replace("left", "right upper").upper(), True),
        ("Zebra stripes. Haze in the left lung. No effusion.", True),
        (TEXT.replace("Zebra stripes", "Zebra\nstripes"), True),
        (TEXT.replace("stripes", "spots"), False),
        (TEXT.replace("Zebra", "Zebra without"), False),
        ("", False),
    ],
)
def test_a_correction_follows_its_words_through_an_edit(after, kept):
    carried = carried_over([at("Zebra stripes", "scarring")], TEXT, after)
    assert [after[c.start : c.end].lower().split() for c in carried] == (
        [["zebra", "stripes"]] if kept else []
    )


def test_a_correction_of_a_repeated_word_stays_with_its_own_sentence():
    before, after = (
        "No left effusion. A right effusion.",
        "No left effusion. Nodules. A large right effusion.",
    )
    [carried] = carried_over([Mention(26, 34, IGNORED)], before, after)
    assert (carried.start, carried.end) == (after.rindex("effusion"), len(after) - 1)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text("abc .\n", max_size=20), st.text("abc .\n", max_size=20))
def test_text_typed_before_and_after_never_moves_a_correction_off_its_words(first, last):
    after = f"{first} {TEXT} {last}"
    [carried] = carried_over([at("effusion", IGNORED)], TEXT, after)
    assert after[carried.start : carried.end] == "effusion"


def test_a_correction_is_stored_and_sent_to_a_worker_whole():
    correction = at("Haze", "nodule", polarity="rare", place=Place("left"), stage="late")
    assert from_stored(to_stored(correction, TEXT), TEXT) == correction
    assert pickle.loads(pickle.dumps(Wording(TEXT, [correction]))).corrections == (correction,)
