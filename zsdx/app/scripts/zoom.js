// Keeps a chart's zoom for as long as it shows the same film. Streamlit builds a changed figure afresh.
const zooms = new Map();
const watched = new WeakSet();

function watch(plot) {
  const film = plot.layout?.images?.[0]?.source;
  if (!film || !plot.on || watched.has(plot)) return;
  watched.add(plot);
  const chart = plot.closest(".stElementContainer").className.match(/st-key-\S+/)[0];
  if (zooms.get(chart)?.film !== film) zooms.delete(chart);

  const ranges = () => ({
    "xaxis.range": [...plot.layout.xaxis.range],
    "yaxis.range": [...plot.layout.yaxis.range],
  });
  const restore = () => {
    const kept = zooms.get(chart)?.ranges;
    if (kept && JSON.stringify(kept) !== JSON.stringify(ranges())) Plotly.relayout(plot, structuredClone(kept));
  };
  plot.on("plotly_relayout", () => zooms.set(chart, { film, ranges: ranges() }));
  plot.on("plotly_react", restore);
  restore();
}

const observer = new MutationObserver(() => document.querySelectorAll(".js-plotly-plot").forEach(watch));

export default function () {
  observer.observe(document.body, { childList: true, subtree: true });
}
