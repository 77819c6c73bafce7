// Keeps a value in a cookie, which the server reads when the page is next loaded.
// It is written again as the page goes, so that a reloaded tab gets its own value and not another tab's.
const YEAR_SECONDS = 365 * 24 * 60 * 60;
let written = null;

export default function ({ data }) {
  const cookie = `${data.name}=${data.value}; Max-Age=${YEAR_SECONDS}; Path=/; SameSite=Strict`;
  const write = () => (document.cookie = cookie);
  if (cookie !== written) {
    written = cookie;
    write();
  }
  window.addEventListener("pagehide", write);
  return () => window.removeEventListener("pagehide", write);
}
