// Shows the table that grid.py wrote, keeps the open film in sight, and reports clicks on its heads and rows.

function scrollTo(row, grid) {
  const underHead = row.offsetTop - grid.querySelector("thead").offsetHeight;
  const atFoot = row.offsetTop + row.offsetHeight - grid.clientHeight;
  grid.scrollTop = Math.min(Math.max(grid.scrollTop, atFoot), underHead);
}

export default function ({ data, parentElement, setTriggerValue }) {
  let grid = parentElement.querySelector(".zsdx-grid");
  if (!grid) {
    grid = parentElement.appendChild(document.createElement("div"));
    grid.className = "zsdx-grid";
  }
  const before = grid.shown ?? { sort: data.sort };
  grid.shown = data;
  if (data.html !== before.html) grid.innerHTML = data.html;

  grid.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = grid.querySelector(`[data-number="${data.open}"]`);
  row.setAttribute("aria-current", "true");
  if (data.sort !== before.sort) grid.scrollTo(0, 0);
  else if (data.open !== before.open) scrollTo(row, grid);

  grid.onclick = ({ target }) => {
    const { number, sort } = target.closest("[data-number], [data-sort]")?.dataset ?? {};
    if (number) setTriggerValue("open", Number(number));
    if (sort) setTriggerValue("sort", sort);
  };
  grid.onkeydown = (event) => event.key === "Enter" && grid.onclick(event);
}
