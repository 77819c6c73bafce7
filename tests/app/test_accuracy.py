import re

from playwright.sync_api import expect

from tests.support.browser import choose, go, press
from zsdx.evaluation import accuracy, tables


def test_it_opens_on_one_plain_screen_with_the_detail_a_click_away(page, model):
    page.set_viewport_size({"width": 1280, "height": 800})
    go(page, "How well it works")
    found = accuracy.shipped().validated[0].found
    row = page.get_by_role("row", name="Alert: Possible pneumothorax")
    expect(row).to_contain_text(f"{round(100 * found.count / found.of)} in 100 ({found.count}/{found.of})")
    expect(page.get_by_text(re.compile("Unvalidated.*: Asthma"))).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("table", name=tables.DETECTIONS)).to_be_in_viewport(ratio=1)
    expect(page.get_by_text(f"model, {model.version}")).to_be_in_viewport()
    assert not re.search("AUROC|AUSUC|Dice|gate-test", page.get_by_test_id("stMain").inner_text())

    page.set_viewport_size({"width": 820, "height": 900})
    press(page.get_by_role("tab", name="In detail"))
    choose(page, "Topic", "Generalised protocol")
    expect(page.get_by_role("table", name="Measures")).to_contain_text("area under the seen-unseen curve")
    expect(page.locator(".scatterlayer .js-line").first).to_be_attached()
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
