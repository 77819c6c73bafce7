from zsdx.data.grammar import Grammar


def test_held_out_wordings_are_never_trained_on():
    grammar = Grammar()
    trained = " ".join(segment.text for seed in range(5000) for segment in grammar.sentence(seed))
    held_out = [phrase for entry in grammar.signs.values() for phrase in entry["held_out"]]
    assert [phrase for phrase in held_out if phrase in trained] == []
