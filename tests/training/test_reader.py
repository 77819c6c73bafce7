import zsdx
from zsdx.data.markup import held_out_texts, parse
from zsdx.training import reader
from zsdx.training.train import retrain_reader

LINES = ["A {zebra|cav|p|L} on the left.", "No {okapi|eff|a}.", "A giraffe is no sign."]


def test_a_retrained_reader_follows_its_own_corpus(monkeypatch, tmp_path, model):
    monkeypatch.setattr(reader, "training_texts", lambda: [parse(line) for line in LINES] * 4)
    monkeypatch.setattr(reader, "held_out_texts", lambda split: [parse(line) for line in LINES])
    monkeypatch.setattr(reader, "_BATCH_TOKENS", 15)
    retrain_reader(None, tmp_path / "model", 40, 0)
    trained = zsdx.load(tmp_path / "model")
    [zebra], [okapi] = trained.explain("A zebra on the left."), trained.explain("No okapi.")
    assert (zebra.sign, zebra.polarity, zebra.place.side) == ("cavity", "present", "left")
    assert (okapi.sign, okapi.polarity) == ("pleural effusion", "absent")
    assert trained.scorer.encoder == model.scorer.encoder
    assert trained.version != model.version


def test_the_shipped_confidence_is_about_the_share_that_is_right(model):
    found = [
        (mention.confidence, any(map(mention.agrees_with, marked.mentions)))
        for marked in held_out_texts("test")[1::3]
        for mention in model.text.reader.mark(marked.text).mentions
        if mention.sign in model.text.signs
    ]
    found.sort()
    for half in (found[: len(found) // 2], found[len(found) // 2 :]):
        confidence, right = (sum(column) / len(half) for column in zip(*half, strict=True))
        assert abs(confidence - right) < 0.06
