// Draws one value with its marks, for the card and for the table of links. Users' text only ever becomes text nodes.

const SHORTEST_FOLD = 4; // words; fewer would save no room

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const textOf = (pieces) => pieces.map(([text]) => text).join("");

// Each word has its marked parts, with the space after it, and a key that ignores case and punctuation.
function wordsOf(pieces) {
  const words = [{ parts: [] }];
  for (const [text, mark] of pieces) {
    for (const part of text.split(/(?<=\s)(?=\S)/)) {
      if (/\s$/.test(textOf(words.at(-1).parts)) && !/^\s/.test(part)) words.push({ parts: [] });
      words.at(-1).parts.push([part, mark]);
    }
  }
  for (const word of words) {
    word.key = textOf(word.parts).toLowerCase().replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "");
    word.marked = word.parts.some(([, mark]) => mark && mark !== "unused");
  }
  return words;
}

// Past the opening characters, a run of words that are not `needed` becomes null. So does one that only repeats.
function abridged(words, opening, needed) {
  const seen = new Set();
  let length = 0;
  const runs = [];
  for (const word of words) {
    const kept = length < opening || (!seen.has(word.key) && needed(word));
    length += textOf(word.parts).length;
    seen.add(word.key);
    if (runs.at(-1)?.kept === kept) runs.at(-1).words.push(word);
    else runs.push({ kept, words: [word] });
  }
  return runs.flatMap((run) => (run.kept || run.words.length < SHORTEST_FOLD ? run.words : [null]));
}

// Whether nothing at all is shared with the other value.
const isUnlike = (words) => words.some((word) => word.marked) && words.every(({ key, parts }) => !key || parts.some(([, mark]) => mark === "word"));
const isDistant = (words) => words.filter((word) => word.marked).length > words.length / 2;

// `shown` are the words that `abridged` has left.
function value(words, shown = words, latin = "") {
  if (!words.some(({ parts }) => textOf(parts))) return element("div", { class: "value blank" }, "blank");
  const unlike = isUnlike(words);
  const aliased = words.some(({ parts }) => parts.some(([, mark]) => mark === "unused"));
  const nodes = shown.flatMap((word) => {
    if (!word) return element("span", { class: "fold" }, "… ");
    const parts = word.parts.map(([text, mark]) => {
      if (mark === "unused") return element("span", { class: "unused" }, text);
      return mark && !unlike ? element("mark", { class: mark }, text) : text;
    });
    // Among aliases, bold is kept for the one that agrees best.
    return word.tells && !aliased ? element("b", {}, ...parts) : parts;
  });
  // A long text that mostly differs is tinted as a whole, or its few shared words would be lost among the marks.
  const style = unlike ? " unlike" : words.length > 12 && isDistant(words) ? " distant" : "";
  const transliteration = latin && element("div", { class: "latin", dir: "ltr" }, latin);
  return element("div", { class: `value${aliased ? " aliased" : style}`, dir: aliased ? "ltr" : "auto" }, ...nodes, transliteration);
}
