from dataclasses import replace

import zsdx
from zsdx.reports import wording


def test_reminders_are_given_where_they_matter(model, library, data):
    def said(label, view):
        records = [record for record in data.split("val") if record.expert_labels == {label}][:5]
        films = [replace(zsdx.read_film(record.path), view=view) for record in records]
        return [sentence for reading in model.read(films, library) for sentence in wording.reminders(reading)]

    assert "This is an AP film, which enlarges the heart." in said("Cardiomegaly", "AP")
    assert "AP film" not in str(said("Cardiomegaly", "PA"))
    assert "A clear film does not exclude COVID-19" in str(said("No Finding", "PA"))
