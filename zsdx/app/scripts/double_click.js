// A double click on a button is one click. Its second half would repeat the action,
// or press whatever has taken the button's place.
const MILLISECONDS = 500;
const PIXELS = 5;
let last = null;

function dropSecondClick(event) {
  // `detail` is 0 for the keyboard. Buttons in a container with the key "repeatable" may be pressed quickly.
  if (!event.detail || event.target.closest(".st-key-repeatable")) return;
  const repeats =
    last &&
    (event.detail > 1 || event.timeStamp - last.timeStamp < MILLISECONDS) &&
    Math.hypot(event.x - last.x, event.y - last.y) < PIXELS;
  if (repeats) {
    event.stopPropagation();
    event.preventDefault();
  } else {
    last = event.target.closest(".stButton button, .mentions") ? event : null;
  }
}

export default function () {
  window.addEventListener("click", dropSecondClick, true);
}
