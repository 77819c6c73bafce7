// Shows the app only while the server vouches for its session, and tells the server when she is at work.
// The server enforces all this itself. Only the browser, though, can take a patient off the screen.

const WARNING_SECONDS = 60;
const SILENCE_MS = 20_000;
const RETRY_MS = 2_000;
const PAUSED = "zsdx is closed for now, because its sign-in settings cannot be used. Please tell your administrator. Your films come back here once the settings are mended.";
const OFFLINE = "The connection to zsdx is lost. Patients are hidden until it is back.";

const style = new CSSStyleSheet();
style.replaceSync(`
  #zsdx-notice { position: fixed; z-index: 2147483647; inset: 0 0 auto; padding: .8rem; text-align: center;
    background: #3a2f14; color: #f5dd9c; font: 1rem/1.5 system-ui, sans-serif; pointer-events: none; }
  #zsdx-notice:empty { display: none; }
  .zsdx-covered #zsdx-notice { inset: 0; padding: 30vh max(1rem, 50vw - 18rem); background: #11151b; pointer-events: auto; }
  .zsdx-covered > :not(#zsdx-notice) { visibility: hidden; }
`);
document.adoptedStyleSheets.push(style);
const notice = Object.assign(document.createElement("div"), { id: "zsdx-notice", role: "alert" });
document.body.append(notice);

let socket, silence, started;
let used = true;
let signingOut = false;

function show(words, covered) {
  if (notice.textContent !== words) notice.textContent = words;
  document.body.classList.toggle("zsdx-covered", covered);
}

function leave() {
  socket.onclose = socket.onmessage = null;
  document.body.replaceChildren();
  location.reload();
}

function hear(state) {
  if (signingOut) return;
  started ??= state.started;
  if (state.ended || state.started !== started) return leave();
  clearTimeout(silence);
  silence = setTimeout(show, SILENCE_MS, OFFLINE, true);
  if (state.paused) show(PAUSED, true);
  else if (state.secondsLeft < WARNING_SECONDS) {
    const seconds = Math.ceil(state.secondsLeft);
    show(`You will be signed out in ${seconds} s, and the films here closed. Move the mouse to stay.`, false);
  } else show("", false);
}

function connect() {
  socket = new WebSocket(new URL("watch", import.meta.url).href.replace(/^http/, "ws"));
  socket.onmessage = (message) => hear(JSON.parse(message.data));
  socket.onclose = () => {
    if (!signingOut) show(OFFLINE, true);
    setTimeout(connect, RETRY_MS);
  };
}

for (const kind of ["pointermove", "pointerdown", "wheel", "keydown", "input", "drop"]) {
  addEventListener(kind, (event) => (used ||= event.isTrusted), { capture: true, passive: true });
}
setInterval(() => {
  if (!used || socket.readyState !== WebSocket.OPEN) return;
  socket.send("used");
  used = false;
}, 1000);
addEventListener("submit", (event) => {
  if (!event.target.matches(".zsdx-account")) return;
  // Reloading would cut short the visit to the provider, which ends its own session.
  signingOut = true;
  show("Signing out…", true);
});
// The Back button can restore a page as it was left.
addEventListener("pagehide", () => show(OFFLINE, true));
addEventListener("pageshow", (event) => event.persisted && signingOut && leave());
connect();
