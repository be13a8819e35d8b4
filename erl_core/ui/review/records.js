// Draws a record above its candidates. Users' text only ever reaches the page as text nodes.

const SHORT = 22; // characters that never wrap
const LONG = 90; // characters beyond which a field gets a smaller type
const MOST_COLUMNS = 11;

function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

const textOf = (pieces) => pieces.map(([text]) => text).join("");

function value(pieces) {
  const text = textOf(pieces);
  if (!text) return element("div", { class: "value blank" }, "blank");
  const unlike = pieces.some(([, mark]) => mark) && pieces.every(([part, mark]) => mark === "word" || !/[\p{L}\p{N}]/u.test(part));
  if (unlike) return element("div", { class: "value unlike", dir: "auto" }, text);
  const parts = pieces.map(([part, mark]) => (mark ? element("mark", { class: mark }, part) : part));
  // Where most words differ they get a quieter mark, or the least likely candidates would be the loudest.
  const distant = textOf(pieces.filter(([, mark]) => mark === "word")).length > text.length / 2;
  return element("div", { class: distant ? "value distant" : "value", dir: "auto" }, ...parts);
}

class Records {
  // `lines` are the candidates or search results, and `heads` their controls.
  constructor(host, card, lines, heads, unfolded) {
    Object.assign(this, { host, card, lines });
    const lengths = card.fields.map((_, f) => Math.max(card.record[f].length, ...lines.map((line) => textOf(line.cells[f].pieces).length)));
    const names = card.fields.map((name) => element("th", { class: "field" }, name));
    const own = element("th", { class: "head record" }, element("div", {}, element("span", { class: "tag" }, "Record")));
    this.own = card.record.map((text) => element("td", { class: "record" }, value([[text, ""]])));
    this.rows = lines.map((line, n) => [
      element("th", { class: "head" }, heads[n]),
      ...line.cells.map((cell) => element("td", { class: cell.same ? "same" : "" }, value(cell.pieces))),
    ]);
    const corner = element("td", { class: "field" });
    const grid = [[corner, ...names], [own, ...this.own], ...this.rows];
    if (names.length > MOST_COLUMNS || !this.layAcross(grid, lengths)) this.layUpright(grid);
    if (!unfolded) this.fold();
  }

  // A row for each record, so that like characters stand above one another. False if the fields do not fit.
  layAcross(grid, lengths) {
    const weight = (length) => (length > SHORT ? Math.sqrt(Math.min(length, 300)) : 0);
    const total = lengths.reduce((sum, length) => sum + weight(length), 0);
    const taken = lengths.reduce((sum, length) => sum + (length > SHORT ? 0 : 9 * Math.max(length, 6) + 20), 130);
    const free = Math.max(this.host.clientWidth - taken, 0);
    lengths.forEach((length, f) => {
      const size = length <= SHORT ? "short" : length > LONG ? "long" : "medium";
      for (const row of grid.slice(1)) row[f + 1].classList.add(size);
      if (length > SHORT) grid[0][f + 1].style.cssText = `width: ${Math.min((free * weight(length)) / total, 9 * length + 20)}px; min-width: 130px`;
    });
    this.lay(grid, "");
    return this.host.scrollWidth <= this.host.clientWidth;
  }

  layUpright(grid) {
    for (const cell of grid.flat()) {
      cell.classList.remove("short");
      cell.removeAttribute("style");
    }
    this.lay(grid[0].map((_, f) => grid.map((row) => row[f])), "upright");
  }

  lay(grid, style) {
    grid.forEach((row, r) => row.forEach((cell) => cell.tagName === "TH" && cell.setAttribute("scope", r ? "row" : "col")));
    this.table = element("table", { class: style }, element("tbody", {}, ...grid.map((row) => element("tr", {}, ...row))));
    this.host.replaceChildren(this.table);
    this.host.scrollTop = 0;
  }

  // Give up padding, then lines of long text, until the whole case fits.
  fold() {
    for (const [lines, space] of [[6, 12], [5, 6], [4, 6], [3, 6], [2, 5], [1, 5], [1, 1]]) {
      this.table.style.cssText = `--lines: ${lines}; --space: ${space}px`;
      if (this.host.scrollHeight <= this.host.clientHeight) return;
    }
  }

  get folded() {
    return [...this.table.querySelectorAll(".value")].some((node) => node.scrollHeight > node.clientHeight + 3);
  }

  // The records of a cluster stand together, with no rule between them and a heavier one after.
  bracket(units) {
    const lines = units.flat();
    for (const cell of [...this.table.querySelectorAll(".record")]) cell.classList.toggle("within", lines[0]?.group === 0);
    lines.forEach((line, n) => {
      const next = lines[n + 1];
      const within = (line.group === 0 && next?.group === 0) || units.some((unit) => unit.includes(line) && unit.includes(next));
      for (const cell of this.rows[n]) cell.classList.add(within ? "within" : "last");
    });
  }

  mark(current, ticked) {
    this.rows.forEach((cells, n) => {
      for (const cell of cells) cell.classList.toggle("ticked", ticked.has(this.lines[n].row));
      cells[0].classList.toggle("current", n === current);
    });
    this.compareWith(current);
    this.rows[current]?.[0].scrollIntoView({ block: "nearest" });
  }

  // What a candidate lacks can only be marked in the record itself.
  compareWith(n) {
    if (n === (this.compared ?? -1)) return;
    this.compared = n;
    this.own.forEach((cell, f) => cell.replaceChildren(value(this.lines[n]?.cells[f].record_pieces ?? [[this.card.record[f], ""]])));
  }
}
