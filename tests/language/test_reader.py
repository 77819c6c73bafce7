import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zsdx
from zsdx.data.markup import sign_codes
from zsdx.evaluation import language


def meaning(model, text):
    """Without the spread, since a lobe may be read as focal or not, and nodules as multiple or not."""
    said = (
        (c.polarity, c.sign, c.place.side, c.place.zone, c.place.depth) for c in model.explain(text) if c.sign
    )
    return [" ".join(word for word in words if word != "any") for words in said]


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
            ["present ground-glass opacity both", "absent lung opacity upper"],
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
                "present atelectasis left lower",
                "present pleural effusion left",
            ],
        ),
        (
            "A mass in the right lung. There may be an effusion on that side.",
            ["present mass right", "possible pleural effusion right"],
        ),
        (
            "Left lung white-out, the other lung is clear",
            ["present lung opacity left", "absent lung opacity right"],
        ),
        ("Left pneumothorax, nodules", ["present pneumothorax left", "present nodule"]),
        ("Fever, dry cough and a left pleural effusion", ["present pleural effusion left"]),
        ("Biapical scarring.", ["present scarring both upper"]),
        ("Atelectasis in both apices", ["present atelectasis both upper"]),
        ("A pleural effusion may be present", ["possible pleural effusion"]),
        ("Consolidation without volume loss", ["present consolidation", "absent atelectasis"]),
        (
            "Pneumothorax, lobar pneumonia or effusion suggest another diagnosis",
            ["absent pneumothorax", "absent pneumonia", "absent pleural effusion"],
        ),
        ("Nodules. Treatment is drainage of the effusion.", ["present nodule"]),
        ("It gives consolidation, unlike tuberculosis, which cavitates.", ["present consolidation"]),
        ("Scarring. CT shows tiny nodules. Emphysema is a risk factor.", ["present scarring"]),
        (
            "Upper-lobe fibronodular shadowing; can be bilateral",
            ["present scarring upper", "present nodule upper"],
        ),
        ("Right hydropneumothorax", ["present pleural effusion right", "present pneumothorax right"]),
        (
            "Consolidation is seen in 85% and cavitation in 15%.",
            ["present consolidation", "possible cavity"],
        ),
        (
            "Typical:\n- consolidation\nSometimes:\n- effusion\n- cavities\nTreatment:\n- drain any empyema",
            ["present consolidation", "possible pleural effusion", "possible cavity"],
        ),
    ],
)
def test_clauses(model, text, expected):
    assert meaning(model, text) == expected


@pytest.mark.parametrize("sign", sign_codes().values())
def test_every_sign_answers_to_its_own_name(model, sign):
    assert meaning(model, sign.capitalize()) == [f"present {sign}"]
    assert meaning(model, f"No {sign.removeprefix('any ')}.") == [f"absent {sign}"]


def test_a_spread_belongs_to_its_own_sign(model):
    clauses = model.explain("Diffuse haze, patchy consolidation and a solitary nodule. Pneumothorax.")
    assert [clause.place.spread for clause in clauses] == ["diffuse", "multiple", "focal", "any"]


@pytest.mark.parametrize("aside", ["The film is often normal.", "Otherwise normal.", "No other abnormality."])
def test_a_normal_film_does_not_count_against_the_signs_beside_it(model, aside):
    assert [clause.sign for clause in model.explain(f"Masses. {aside}") if clause.used] == ["mass"]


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
        ("Fever and a dry cough.", "names no sign"),
        ("Fractured ribs", "not trained"),
        ("Sarcoidosis", "names no sign"),
        ("Free gas under the diaphragm. The lungs are clear.", "not trained to see: free gas"),
        ("Looks like brucellosis.", "no such disease"),
        ("Pas de pneumothorax.", "English only"),
        ("Opacidades en ambos pulmones, sin derrame pleural.", "English only"),
        ("Двусторонние затемнения", "English only"),
        ("effusion " * 600, "limit is 5,000"),
    ],
)
def test_a_description_with_nothing_to_see_gets_a_reason(model, text, reason):
    with pytest.raises(zsdx.DescriptionError, match=reason):
        model.describe("X", text)


def test_every_clause_of_the_built_in_diseases_is_used_and_sure(library):
    assert [c.text for disease in library for c in disease.clauses if not c.used or c.doubtful] == []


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


def test_alternatives_and_stages_are_marked(model):
    clauses = model.explain("Any of: consolidation, nodules, effusion. Cardiomegaly.")
    assert [clause.alternative for clause in clauses] == [False, True, True, False]
    clauses = model.explain("In the early stage there is haze. In late disease there is fibrosis.")
    assert [(c.sign, c.stage) for c in clauses] == [("ground-glass opacity", "early"), ("scarring", "late")]


def test_an_alternative_to_an_unseen_sign_is_not_one_to_the_sign_before(model):
    used = [c for c in model.explain("Pleural effusion. Hilar enlargement or a lung mass.") if c.used]
    assert [(c.sign, c.alternative) for c in used] == [("pleural effusion", False), ("mass", False)]


def test_a_mention_points_at_the_words_as_they_were_typed(model):
    text = "✓ \u00a0Plueral EFUSION\r\n✗ pneumo\u00adthorax"
    spans = [clause.to_json()["span"] for clause in model.explain(text)]
    assert [text[start:end] for start, end in spans] == ["Plueral EFUSION", "pneumo\u00adthorax"]


def test_a_description_longer_than_one_window_is_read_to_its_end(model):
    sentences = "The patient has a fever. There is no pneumothorax. A mass lies in the left lung. "
    assert meaning(model, sentences * 25) == ["absent pneumothorax", "present mass left"] * 25


def test_one_foreign_sentence_is_named_and_the_rest_is_read(model):
    text = (
        "There is dense consolidation in the right lower lobe, with a small pleural effusion. Sin neumotórax."
    )
    assert [c.text for c in model.explain(text) if "English" in c.reason] == ["Sin neumotórax"]
    assert meaning(model, text)[0] == "present consolidation right lower"


def test_held_out_descriptions_are_read_rightly_or_doubted(model):
    rows = language.clauses(model, "a third of the test set", language.marked_descriptions("test")[::3])
    wrong, doubted, found = (row.value for row in rows)
    assert wrong < 0.05
    assert doubted < 0.12
    assert found > 0.88
