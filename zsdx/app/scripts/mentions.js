// Shows a description with its mentions marked, and reports the words that are clicked or dragged over.
// Each word and mention carries its place in the text, since JavaScript counts characters in another way.
function wordsChosen(root, event) {
  const selection = window.getSelection();
  const words = [...root.querySelectorAll("[data-start]")];
  const isDragged = (word) => {
    const [dragged, own] = [selection.getRangeAt(0), new Range()];
    own.selectNodeContents(word.firstChild);
    return (
      dragged.compareBoundaryPoints(Range.START_TO_END, own) > 0 &&
      dragged.compareBoundaryPoints(Range.END_TO_START, own) < 0
    );
  };
  // `detail` is 0 for the keyboard.
  if (event.detail && !selection.isCollapsed) return words.filter(isDragged);
  return words.filter((word) => word.contains(event.target));
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector("div") ?? parentElement.appendChild(document.createElement("div"));
  // Left as it is where it can be, or a press that spans a redraw would be lost.
  if (root.drawn !== data.html) root.innerHTML = root.drawn = data.html;
  for (const word of root.querySelectorAll("[data-start]")) {
    const [start, end] = data.selected ?? [0, 0];
    word.classList.toggle("selected", word.dataset.start < end && start < word.dataset.end);
  }
  root.onclick = (event) => {
    const words = wordsChosen(root, event);
    if (!words.length) return;
    window.getSelection().removeAllRanges();
    // Its scroll margin makes room for the controls that are about to open below it.
    root.firstChild.scrollIntoView({ block: "nearest" });
    setTriggerValue("chosen", [Number(words[0].dataset.start), Number(words.at(-1).dataset.end)]);
  };
  root.onkeydown = (event) => {
    if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      event.target.click();
    }
  };
}
