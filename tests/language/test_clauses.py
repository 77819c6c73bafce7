import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zsdx
from zsdx.language.network import SIGN_NAMES


def meaning(model, text):
    return [" ".join([c.polarity, c.sign, *c.place.stated().values()]) for c in model.explain(text) if c.used]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No effusion or pneumothorax.", ["absent pleural effusion", "absent pneumothorax"]),
        ("Consolidation without effusion", ["present consolidation", "absent pleural effusion"]),
        (
            "No effusion, but there is a mass in the left upper lobe",
            ["absent pleural effusion", "present mass left upper"],
        ),
        ("No pneumothorax, large right effusion", ["absent pneumothorax", "present pleural effusion right"]),
        ("No cardiomegaly, effusion present", ["absent enlarged heart", "present pleural effusion"]),
        ("Not a nodule but a mass", ["absent nodule", "present mass"]),
        ("Effusion is rare.", ["absent pleural effusion"]),
        ("Normal heart size", ["absent enlarged heart"]),
        ("The heart is not enlarged", ["absent enlarged heart"]),
        ("Nodules, with or without cavities", ["present nodule", "possible cavity"]),
        ("Pneumothorax cannot be excluded", ["possible pneumothorax"]),
        ("No change in the right effusion", ["present pleural effusion right"]),
        ("RUL consolidation", ["present consolidation right upper"]),
        ("b/l GGO, no ptx", ["present ground-glass opacity both", "absent pneumothorax"]),
        ("Blunting of the left CP angle", ["present pleural effusion left"]),
        ("Both lungs look foggy", ["present ground-glass opacity both"]),
        (
            "Haze and consolidation in both lower zones",
            ["present ground-glass opacity both lower", "present consolidation both lower"],
        ),
        ("Ground-glass opacities. Mostly peripheral.", ["present ground-glass opacity peripheral"]),
        (
            "Bilateral haze that spares the apices",
            ["present ground-glass opacity both", "absent ground-glass opacity upper"],
        ),
        (
            "Consolidation on the left. The other lung is clear.",
            ["present consolidation left", "absent lung opacity right"],
        ),
        (
            "Like lobar pneumonia, but in both lungs",
            ["present consolidation both", "possible pleural effusion"],
        ),
        ("The lungs look black", ["absent lung opacity"]),
        (
            "Left basal opacity, likely atelectasis, with an effusion",
            [
                "present lung opacity left lower",
                "possible atelectasis left lower",
                "present pleural effusion left",
            ],
        ),
        (
            "A mass in the right lung. There may be an effusion on that side.",
            ["present mass right", "possible pleural effusion right"],
        ),
        (
            "Left lung white-out, the other lung is clear",
            ["present consolidation left", "absent lung opacity right"],
        ),
        ("Left pneumothorax, nodules", ["present pneumothorax left", "present nodule"]),
        ("Fever, dry cough and a left pleural effusion", ["present pleural effusion left"]),
    ],
)
def test_clauses(model, text, expected):
    assert meaning(model, text) == expected


@pytest.mark.parametrize("sign", SIGN_NAMES)
def test_every_sign_answers_to_its_own_name(model, sign):
    assert meaning(model, sign.capitalize()) == [f"present {sign}"]
    assert meaning(model, f"No {sign.removeprefix('any ')}.") == [f"absent {sign}"]


def test_a_size_belongs_to_its_own_sign(model):
    clauses = model.explain(
        "No large effusion or pneumothorax. A small area of consolidation. A large heart."
    )
    assert [clause.size for clause in clauses] == ["large", "any", "small", "any"]


def test_a_comparison_may_lean_on_another(model):
    library = {"A": "Cavities in the upper zones.", "B": "Like A, but on the left.", "C": "Like C."}
    [clause] = model.describe("X", "Like B", library).clauses
    assert (clause.sign, clause.place.side, clause.place.zone) == ("cavity", "left", "upper")
    with pytest.raises(zsdx.DescriptionError):
        model.describe("X", "Like C", library)


@pytest.mark.parametrize(
    "text",
    [
        "CONSOLIDATION IN THE RIGHT LOWER LOBE. NO PLEURAL EFFUSION. NO PULMONARY OEDEMA.",
        "• Consolidation in the right lower lobe\r\n• No pleural effusion\r\n• No pulmonary edema",
        "1. RLL consolidation\n2. no effusion\n3. no oedema",
        "Consolidation in the right\nlower lobe. No pleural\neffusion. No pulmonary edema.",
        "Consolidaton in the rigth lower lobe. No plueral efusion. No pulmonery edema.",
        "Consolidation: right lower lobe\nEffusion: no\nEdema: absent",
        "Present:\n- right lower lobe consolidation\n\nAbsent:\n- effusion\n- edema",
        "✓ RLL consolidation\n✗ effusion\n✗ edema",
        "\ufeffConsolidation\u00a0in the right lower lobe; no effusion or edema",
    ],
)
def test_layout_and_slips_do_not_change_the_reading(model, text):
    assert meaning(model, text) == [
        "present consolidation right lower",
        "absent pleural effusion",
        "absent pulmonary edema",
    ]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        ("Fever and a dry cough.", "cannot show"),
        ("Fractured ribs", "not trained"),
        ("Sarcoidosis", "names a disease"),
        ("Pas de pneumothorax.", "English only"),
        ("Opacidades en ambos pulmones, sin derrame pleural.", "English only"),
        ("Двусторонние затемнения", "English only"),
        ("effusion " * 600, "limit is 5,000"),
    ],
)
def test_a_description_with_nothing_to_see_gets_a_reason(model, text, reason):
    with pytest.raises(zsdx.DescriptionError, match=reason):
        model.describe("X", text)


def test_every_clause_of_the_built_in_diseases_is_used(library):
    assert [c.text for disease in library for c in disease.clauses if not c.used] == []


PIECES = [
    "no",
    "effusion",
    "left",
    "like",
    "asthma",
    "or",
    "spares",
    "apices",
    "other lung",
    "clear",
    ",",
    ".",
    ":",
    "\n",
    "-",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.one_of(st.text(max_size=60), st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join)))
def test_any_text_gives_clauses_that_are_used_or_have_a_reason(model, text):
    for clause in model.explain(text):
        assert clause.used != bool(clause.reason)
        assert clause.to_json()["side"] in ("left", "right", "both", "any")


def test_a_sentence_is_understood_the_same_beside_others(model):
    signs = ("effusion", "pneumothorax", "cavity in the right upper zone", "mass", "haze at either lung base")
    sentences = [
        f"{frame} {sign}." for frame in ("No", "There is no", "Possible", "Maybe a") for sign in signs
    ]
    alone = [clause.to_json() for sentence in sentences for clause in model.explain(sentence)]
    assert [clause.to_json() for clause in model.explain(" ".join(sentences))] == alone
