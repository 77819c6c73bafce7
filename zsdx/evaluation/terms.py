"""The measures and the sections of an evaluation, each with what it means."""

from enum import Enum, StrEnum
from typing import Self


class Better(Enum):
    HIGHER = "Higher is better"
    LOWER = "Lower is better"


class Measure(StrEnum):
    better: Better | None
    meaning: str

    def __new__(cls, name: str, better: Better | None = None, meaning: str = "") -> Self:
        measure = str.__new__(cls, name)
        measure._value_, measure.better, measure.meaning = name, better, meaning
        return measure

    AUROC = (
        "AUROC",
        Better.HIGHER,
        "The chance that a film with the disease scores above one without it. 0.5 is a coin toss, and 1 is "
        "perfect.",
    )
    MEAN_AUROC = "mean AUROC", Better.HIGHER, "The mean of several signs' AUROCs."
    WORST_AUROC = "worst AUROC", Better.HIGHER, "The lowest of several signs' AUROCs."
    FEW_SHOT_AUROC = (
        "AUROC with 5 examples",
        Better.HIGHER,
        "The AUROC once the disease has five example films. Other numbers of examples are in brackets.",
    )
    AUROC_LOST = "AUROC lost", Better.LOWER, "How far the AUROC falls when a sign is put in other words."
    AUROC_GAINED = "AUROC gained", Better.HIGHER, "The AUROC after, less that before. 0 is no change."
    SHARE_GAINED = "share gained", Better.HIGHER, "The share that is right after, less that before."
    CORRECT = "share correct", Better.HIGHER, "The share of the cases with the right answer, from 0 to 1."
    WRONG = "share wrong", Better.LOWER, "The share of the cases with a wrong answer, from 0 to 1."
    FOUND = "share found", Better.HIGHER, "The share flagged, of the films that should be."
    FALSELY_FLAGGED = "share falsely flagged", Better.LOWER, "The share flagged, of those that should not be."
    FLAGGED = "share flagged", None, "The share flagged, where no label says which films should be."
    SPEARMAN = (
        "Spearman",
        Better.HIGHER,
        "How well two rankings of the same films agree. 0 is not at all, and 1 is exactly.",
    )
    CALIBRATION_ERROR = (
        "calibration error",
        Better.LOWER,
        "The mean gap between a score and the share of the films with that score that have the sign.",
    )
    DICE = "Dice", Better.HIGHER, "How far the model's outline overlaps a drawn one. 1 is exactly."
    CLASS_ACCURACY = (
        "per-class accuracy",
        Better.HIGHER,
        "The share of a label's films on which that label comes first, as a mean over the labels.",
    )
    HARMONIC_MEAN = "harmonic mean", Better.HIGHER, "A mean of two figures that is high only if both are."
    AUSUC = (
        "AUSUC",
        Better.HIGHER,
        "The area under the seen-unseen curve: accuracy on the withheld labels against that on the seen "
        "ones, as a bias shifts the choice from one group to the other. 1 is perfect.",
    )


class Section(StrEnum):
    BUILT_IN = "Built-in diseases"
    UNSEEN = "Unseen diseases"
    SEEN = "Seen conditions"
    GROUPS = "Groups"
    WORDS = "Following the words"
    PLACE = "Place"
    EXAMPLES = "A few examples"
    SITES = "Adapting to a site"
    UNDESCRIBED = "Undescribed diseases"
    GENERALISED = "Generalised protocol"
    NOTICES = "Refusals and notices"


INTRODUCTIONS: dict[str, str] = {
    Section.BUILT_IN: "Each built-in disease, in its own words, on the best-labelled films that there are "
    'for it. "Best fit" is first place in the differential, among the diseases that the app starts with. '
    "Unseen films are Cohen's and Shenzhen's.",
    Section.UNSEEN: "Diseases that no training film had, from a description alone. A control is a score that "
    "should do worse: if it does as well, the words did not earn the figure. Brixia is a radiologist's "
    "grade of severity in six zones.",
    Section.SEEN: "Signs that the model was trained on, asked for by name, on other patients of the same "
    "hospital (NIH). RSNA is the society whose radiologists marked the pneumonias. Labels that a program "
    "mined from reports are often wrong.",
    Section.GROUPS: "The same signs by sex, age and view (PA or AP), pneumothorax with and without a chest "
    "drain, and children, on whom the model was not trained.",
    Section.WORDS: "Whether text is understood. A clause is misread if no statement of the text has its "
    "sign, side and polarity (present, possible or absent). The descriptions' and captions' statements are "
    "model-labelled. Open-I is a public set of radiology reports, tagged by indexers.",
    Section.PLACE: "Whether heatmaps lie in the boxes that radiologists drew, and whether words of place and "
    "size are followed.",
    Section.EXAMPLES: "What example films add to a description. Each draw takes them from other patients, "
    "and the interval spans 95% of the draws. Negatives are example films without the disease.",
    Section.SITES: "Each half of a site's patients, scored by a model that was adapted to the other half. "
    "Sensitivity is the share of the disease that is found, and specificity the share of normal films that "
    "are not flagged. Kermany, Shenzhen and Cohen are public sets of films.",
    Section.UNDESCRIBED: "Each disease is taken out of the library in turn. Its films should then be flagged "
    "as showing something that no description explains.",
    Section.GENERALISED: "The research literature's test: a second model is trained without four of NIH's "
    "fourteen labels, and must find those from their descriptions, beside the ten that it has seen.",
    Section.NOTICES: "How often a picture is refused as not a frontal chest film, or gets a notice.",
}
