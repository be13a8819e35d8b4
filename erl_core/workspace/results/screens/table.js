// The table of cases. It reports which are ticked, and for which one the reason was asked.

const WHOLE = 160; // characters; a longer value is folded
const OPENING = 70;
const UNBROKEN = 40; // characters that never wrap

function cell(pieces, same) {
  const words = wordsOf(pieces);
  const { length } = textOf(pieces);
  // Two long texts that are mostly alike keep the words in which they differ.
  const alike = words.some((word) => word.marked) && words.filter((word) => word.marked).length <= 8;
  const shown = length > WHOLE ? abridged(words, OPENING, (word) => alike && word.marked) : words;
  const size = length <= UNBROKEN ? "short" : length <= WHOLE ? "medium" : "long";
  return element("td", { class: `${size}${same ? " same" : ""}` }, value(words, shown));
}

function box(label, place) {
  return element("input", { type: "checkbox", "aria-label": label, ...(place === undefined ? {} : { value: place }) });
}

function rowsOf(item, title, choosing) {
  const [{ id }] = item.lines;
  const why = choosing && element("button", { value: item.place, "aria-label": `Why? ${id}` }, "Why?");
  const decision = title && item.decision === "Linked" ? [element("b", {}, title)] : [title && element("b", {}, `${title}, `), item.decision];
  const words = element("div", {}, ...decision, element("span", { class: "chance" }, item.probability));
  const head = element("th", { scope: "row", rowspan: item.lines.length }, element("div", { class: "decision" }, choosing && box(`Tick ${id}`, item.place), words, why));
  return item.lines.map((line, n) => element("tr", {}, !n && head,
    element("td", { class: "id" }, line.side && element("b", {}, `${line.side} `), line.id),
    ...line.pieces.map((pieces, f) => cell(pieces, line.same[f]))));
}

// Tab stops at one record only, so that the buttons below the table are near. The arrow keys go to the others.
function rove(area) {
  const heads = [...area.querySelectorAll("tbody .decision")];
  const stopAt = (current) => {
    for (const head of heads) for (const control of head.querySelectorAll("input, button")) control.tabIndex = head === current ? 0 : -1;
  };
  stopAt(heads[0]);
  area.addEventListener("focusin", ({ target }) => heads.includes(target.parentElement) && stopAt(target.parentElement));
  area.addEventListener("keydown", (event) => {
    const place = heads.indexOf(event.target.parentElement);
    const next = heads[{ ArrowDown: place + 1, ArrowUp: place - 1, Home: 0, End: heads.length - 1 }[event.key]];
    if (place < 0 || !next) return;
    event.preventDefault();
    next.querySelector(event.target.localName).focus();
  });
}

export default function draw({ parentElement, data, setStateValue, setTriggerValue }) {
  // A tick reruns the script. The table must then stay as it is, and where it is scrolled to.
  const drawn = JSON.stringify(data);
  if (parentElement.drawn === drawn) return;
  parentElement.drawn = drawn;
  const { fields, groups, clusters, choosing } = data;
  const all = box("Tick all on this page");
  const titles = [element("div", { class: "decision" }, choosing && all, "Decision"), "Id", ...fields];
  const bodies = groups.map((items) => element("tbody", {}, ...items.flatMap((item, n) => rowsOf(item, clusters && !n && `Cluster of ${items.length}`, choosing))));
  const head = element("thead", {}, element("tr", {}, ...titles.map((title) => element("th", { scope: "col" }, title))));
  const area = element("section", { class: choosing ? "cases paged" : "cases", tabindex: 0, "aria-label": "Records and their partners" }, element("table", {}, head, ...bodies));
  area.addEventListener("change", ({ target }) => {
    const boxes = [...area.querySelectorAll("tbody input")];
    if (target === all) for (const one of boxes) one.checked = all.checked;
    all.checked = boxes.every((one) => one.checked);
    setStateValue("ticked", boxes.filter((one) => one.checked).map((one) => Number(one.value)));
  });
  area.addEventListener("click", ({ target }) => target.matches("button") && setTriggerValue("asked", [Number(target.value)]));
  if (choosing) rove(area);
  parentElement.querySelector(".cases")?.remove();
  parentElement.append(area);
}
