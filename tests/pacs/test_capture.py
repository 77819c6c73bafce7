from dataclasses import replace

import numpy as np
import pytest

from zsdx.pacs.capture import capture


def captured(reading, alert):
    return np.asarray(capture(replace(reading, alerts=(alert,))))


@pytest.mark.parametrize("pair", ["肺胸", "かな", "폐렴"])
def test_east_asian_letters_are_drawn_and_are_not_all_one_box(pair, reading):
    first, second = (captured(reading, letter) for letter in pair)
    columns = np.flatnonzero((first != second).any(axis=(0, 2)))
    assert 10 < np.ptp(columns) < 22


def test_a_long_east_asian_sentence_stays_inside_the_picture(reading):
    short, long = captured(reading, "肺"), captured(reading, "肺" * 80)
    assert len(long) == len(short) + 28
    assert not long[-28 * 6 :, -10:].any()
