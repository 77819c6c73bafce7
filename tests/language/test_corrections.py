import pickle
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zsdx
from zsdx.language.corrections import IGNORED, Wording, carried_over, from_stored, lapsed, to_stored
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


def test_corrections_stay_with_their_sentences_in_any_order():
    lobe, children = "Consolidation in the right lower lobe.", "In children, consolidation in the upper lobe."

    def corrections(text):
        first, second = text.index(lobe), text.index(children) + len("In children, ")
        return {Mention(first, first + 13, "nodule"), Mention(second, second + 13, IGNORED)}

    texts = list(
        map(" ".join, permutations([lobe, "A meniscus at the left base.", children, "Dirty lungs."]))
    )
    for before, after in permutations(texts, 2):
        assert set(carried_over(corrections(before), before, after)) == corrections(after)


def test_a_correction_does_not_pass_from_a_deleted_sentence_to_another():
    before = "Effusion on the left. Nodules. Effusion on the right."
    assert carried_over([Mention(0, 8, IGNORED)], before, "Effusion on the right. Nodules.") == ()


@pytest.mark.parametrize(
    ("after", "ended"),
    [
        ("Consolidation in the left upper lobe. Ask Dr Brown.", ["Consolidation"]),
        ("No consolidation. Ask Dr Brown.", ["Consolidation"]),
        ("Ask Dr Brown.", ["Consolidation"]),
        ("Consolidation in the right lower lobe. No Dr Brown.", ["Dr Brown"]),
        ("There is consolidation in the right lower lobe. Ask Dr Brown.", []),
        ("Ask Dr Brown. None of these: \nConsolidation in the right lower lobe.", []),
    ],
)
def test_a_correction_lapses_when_its_own_sentence_is_read_differently(model, after, ended):
    before = "Consolidation in the right lower lobe. Ask Dr Brown."
    corrections = [
        at("Consolidation", "consolidation", before, polarity="possible", place=Place("right", "lower")),
        at("Dr Brown", "nodule", before),
    ]
    gone = lapsed(corrections, before, after, lambda text: model.text.reader.mark(text).mentions)
    assert [before[correction.start : correction.end] for correction in gone] == ended
