from dataclasses import replace

from playwright.sync_api import expect

from zsdx.app import grid, markup
from zsdx.app.sorting import By, Sort
from zsdx.app.worklist import Item

# What the table is left with beside the sidebar, in a window 820 px wide.
NARROW = {"width": 420, "height": 400}


def test_a_narrow_table_shows_the_sorted_column_and_whole_alerts(browser, model, chest):
    seen, name, alert = model.see(chest), "<b>Mass", "Possible large pleural effusion"
    [reading] = model.read([seen], [model.refine(model.describe(name, "Masses"), [seen])])
    html = grid.table_html([(Item(1, seen, "", ""), replace(reading, alerts=(alert,)))], Sort(By.SCORE, name))
    page = browser.new_page(viewport=NARROW)
    page.set_content(f'<style>{markup.STYLE.read_text()}</style><div class="zsdx-grid">{html}</div>')
    expect(page.get_by_role("columnheader", name=f"{name} (refined)")).to_be_in_viewport(ratio=1)
    cell = page.get_by_role("cell", name=alert)
    expect(cell).to_be_in_viewport(ratio=1)
    assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
