// Which action of the desk a key stands for.

const KEYS = {
  0: "none", "+": "several", "=": "several", Enter: "confirm", " ": "tick", x: "apart", u: "unsure", s: "skip", z: "undo",
  "/": "search", n: "note", f: "unfold", a: "mine", i: "instructions", "?": "help", m: "more", Escape: "back",
  ArrowDown: "next", ArrowRight: "next", ArrowUp: "previous", ArrowLeft: "previous", PageDown: "down", PageUp: "up",
};

// The action, and the number that it is for.
function actionFor({ key, code, shiftKey }, target, { dialog, clicked }) {
  if (dialog) {
    const keys = { ArrowDown: "next", ArrowUp: "previous", ArrowLeft: "newer", ArrowRight: "older" };
    return dialog.id === "mine" ? [keys[key]] : [["i", "?"].includes(key) && "close"];
  }
  if (target.id === "note") return [["Enter", "Escape"].includes(key) && "back"];
  if (target.id === "query") return [{ Enter: "add", Escape: "back", ArrowDown: "next", ArrowUp: "previous", PageDown: "down", PageUp: "up" }[key]];
  // Enter and Space press a control that was reached by keyboard. One that was clicked has had its press.
  if (!clicked && ((target.matches?.("button, a") && key === "Enter") || (target.matches?.("button, input") && key === " "))) return [];
  if (key.startsWith("Arrow") && target.id === "records" && !clicked) return [];
  if (/^[1-9]$/.test(key)) return ["choose", key - 1];
  // A French number row gives other signs unless Shift is held, so it goes by its place.
  if (/^Digit\d$/.test(code) && !(key in KEYS)) return code === "Digit0" ? ["none"] : [shiftKey ? "tick" : "choose", code.at(-1) - 1];
  // On a keyboard in another script, a letter goes by its place.
  const letter = /^Key[A-Z]$/.test(code) && !/^[a-z]$/i.test(key) ? code.at(-1) : key;
  return [KEYS[letter.length === 1 ? letter.toLowerCase() : letter]];
}
