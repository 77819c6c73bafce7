// Saves a file that the server has made, once, and tells the server that it may let go of it.
const saved = new Set();

export default function ({ data, key, setTriggerValue }) {
  if (!saved.has(key)) {
    saved.add(key);
    // The file's name, a zero byte, and its content.
    const end = data.indexOf(0);
    const link = document.createElement("a");
    link.download = new TextDecoder().decode(data.subarray(0, end));
    link.href = URL.createObjectURL(new Blob([data.subarray(end + 1)]));
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
  setTriggerValue("saved", true);
}
