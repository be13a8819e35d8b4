// Draws a record above its candidates. To fit the window it gives up padding and folds what agrees, but never a
// difference: what still does not fit is scrolled to, and `beyond` says that it is there.

const SHORT = 22; // characters that never wrap
const LONG = 90; // characters beyond which a value is prose
const MOST_COLUMNS = 11;
const PHONE = 520; // pixels below which no table fits, and each record is a block
// `space` is a cell's padding, and `opening` the characters of the record's prose that stay when it is folded.
const SMALL = [{ space: 10 }, { space: 3, opening: 300 }, { space: 1, opening: 150 }].map((step) => ({ ...step, tight: true }));
const STEPS = [{ space: 12 }, { space: 6 }, ...SMALL, ...SMALL.map((step) => ({ ...step, folding: true }))];

class Records {
  // `lines` are the candidates or search results, and `heads` their controls.
  constructor(host, card, lines, heads, { unfolded, searching }) {
    Object.assign(this, { host, card, lines, heads, unfolded, searching });
    this.fields = card.fields.map((name, f) => this.field(name, f));
    this.fit();
  }

  field(name, f) {
    const own = wordsOf([[this.card.record[f], ""]]);
    const cells = this.lines.map((line) => wordsOf(line.cells[f].pieces));
    const keys = cells.map((words) => new Set(words.map((word) => word.key)));
    const texts = this.lines.map((line) => textOf(line.cells[f].pieces));
    cells.forEach((words, n) => {
      // Against the candidate that is most like it, the few words that it has alone are what tells the two apart.
      const alone = keys.filter((_, m) => m !== n).map((other) => words.filter((word) => word.key && !other.has(word.key)));
      const fewest = alone.filter((some) => some.length).sort((a, b) => a.length - b.length)[0] ?? [];
      if (words.length > 2 && fewest.length <= words.length / 2) for (const word of fewest) word.tells = true;
    });
    const empty = texts.length > 0 && texts.every((text) => !text);
    const agreed = texts.length > 0 && this.lines.every((line) => line.cells[f].same && !line.cells[f].remark);
    const longest = Math.max(this.card.record[f].length, ...texts.map((text) => text.length));
    const inAll = ({ key }) => keys.every((set) => set.has(key));
    const inSome = ({ key }) => keys.some((set) => set.has(key));
    return { name, f, own, cells, empty, agreed, longest, inAll, inSome, telling: texts[0] !== texts[1] };
  }

  // Takes the first layout in which the whole case fits, or else the first in which the two leading candidates do.
  fit() {
    if (this.host.clientWidth < PHONE) return this.lay({ space: 3, tight: true, blocks: true, opening: this.unfolded ? 0 : 150 });
    const many = this.fields.length > MOST_COLUMNS && !this.searching;
    const steps = this.unfolded ? [{ space: 6 }, { space: 3, tight: true }] : STEPS;
    const wide = { ...steps.at(-1), upright: true, wide: true };
    const across = many ? [] : steps;
    const upright = this.searching ? [] : steps.map((step) => ({ ...step, upright: true }));
    const last = this.searching ? [] : [wide, { ...wide, sorted: !this.unfolded }];
    let leading;
    for (const layout of [...across, ...upright, ...last]) {
      this.lay(layout);
      const narrow = this.host.scrollWidth <= this.host.clientWidth;
      if (narrow && (this.unfolded || this.host.scrollHeight <= this.host.clientHeight)) return;
      const telling = this.shown.filter((field) => field.telling).map((field) => String(field.f));
      const cells = this.rows.slice(0, 2).flat().filter((cell) => telling.includes(cell.dataset.field));
      if (layout.space === wide.space && layout.folding && !cells.some((cell) => this.overhang(cell))) leading ??= layout;
    }
    this.lay(leading ?? across.at(-1) ?? last.at(-1));
  }

  // The side of the area beyond which a cell lies, if any.
  overhang(cell) {
    const [area, box] = [this.host.getBoundingClientRect(), cell.getBoundingClientRect()];
    if (box.bottom > area.top + this.host.clientHeight + 1) return "below";
    return box.right > area.left + this.host.clientWidth + 1 ? "right" : "";
  }

  lay(layout) {
    this.layout = layout;
    this.compared = -1;
    const aside = this.fields.filter((field) => (field.empty && field.longest > SHORT) || (layout.folding && (field.empty || field.agreed)));
    this.shown = this.fields.filter((field) => !aside.includes(field));
    if (layout.sorted) this.shown.sort((a, b) => b.telling - a.telling);
    const cell = (field, n, style, content) => {
      const size = field.longest <= SHORT ? "short" : field.longest > LONG ? "long" : "medium";
      return element("td", { class: `${style} ${size}`, "data-line": n, "data-field": field.f, "data-name": field.name }, content);
    };
    this.own = this.shown.map((field) => cell(field, -1, "record", this.ownValue(field, field.own)));
    this.rows = this.lines.map((line, n) => [
      element("th", { class: "head" }, this.heads[n]),
      ...this.shown.map((field) => cell(field, n, line.cells[field.f].same ? "same" : "", this.lineValue(field, n))),
    ]);
    const names = this.shown.map((field) => element("th", { class: "field" }, field.name));
    const own = element("th", { class: "head record" }, element("div", {}, element("span", { class: "tag" }, "Record")));
    const grid = [[element("td", { class: "field" }), ...names], [own, ...this.own], ...this.rows];
    const [head, body] = layout.upright ? this.upright(grid) : layout.blocks ? [[grid[1]], grid.slice(2)] : this.across(grid);
    const rows = (part) => part.map((row) => element("tr", {}, ...row));
    for (const cell of head[0]) if (cell.tagName === "TH") cell.setAttribute("scope", "col");
    const style = ["upright", "wide", "tight", "blocks"].filter((name) => layout[name]).join(" ");
    const table = element("table", { class: style }, element("thead", {}, ...rows(head)), element("tbody", {}, ...rows(body)));
    table.style.setProperty("--space", `${layout.space}px`);
    this.host.replaceChildren(table, ...this.summary(aside));
    table.tHead.classList.toggle("pinned", table.tHead.offsetHeight < this.host.clientHeight / 2);
    this.host.scrollTo(0, 0);
  }

  // The record keeps its opening, and the words that only some of the candidates have.
  ownValue(field, words) {
    const latin = this.lines[Math.max(this.compared, 0)]?.cells[field.f].record_latin;
    const needed = (word) => field.inSome(word) && !field.inAll(word) && /\d|.{4}/.test(word.key);
    return value(words, this.layout.opening ? abridged(words, this.layout.opening, needed) : words, latin);
  }

  lineValue(field, n) {
    const words = field.cells[n];
    const folds = this.layout.opening && field.longest > LONG;
    const { latin, remark } = this.lines[n].cells[field.f];
    const drawn = value(words, folds ? abridged(words, SHORT, (word) => word.marked || !field.inAll(word)) : words, latin);
    if (remark) drawn.append(element("div", { class: "remark", dir: "ltr" }, remark));
    return drawn;
  }

  // A row for each record, so that like characters stand above one another. A field gets room by how much it holds.
  across(grid) {
    const held = this.shown.map((_, c) => grid.slice(1).map((row) => row[c + 1].textContent.length));
    const wraps = this.shown.map((field) => field.longest > SHORT);
    const weights = held.map((lengths, c) => wraps[c] * lengths.reduce((sum, length) => sum + length, 0) ** 0.8);
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    const taken = held.reduce((sum, lengths, c) => sum + (wraps[c] ? 0 : 8 * Math.max(...lengths, 6) + 16), this.card.grouped ? 250 : 80);
    const free = Math.max(this.host.clientWidth - taken, 0);
    held.forEach((lengths, c) => {
      const whole = 9 * Math.max(...lengths) + 20;
      if (wraps[c]) grid[0][c + 1].style.cssText = `width: ${Math.min((free * weights[c]) / total, whole)}px; min-width: ${Math.min(whole, this.searching ? 300 : 130)}px`;
    });
    return [grid.slice(0, 2), grid.slice(2)];
  }

  // A column for each record. Prose would become narrow strips there, so it comes last, a row for each record.
  upright(grid) {
    const [head, ...fields] = grid[0].map((_, c) => grid.map((row) => row[c]));
    const prose = fields.filter((_, c) => this.shown[c].longest > LONG);
    const spread = prose.flatMap(([name, ...cells]) => cells.map((cell, n) => {
      cell.colSpan = cells.length;
      const number = this.heads.slice(0, n).findLast((one) => one.querySelector('[data-do="choose"]'))?.querySelector("button").textContent;
      return [element("th", { class: "field" }, `${name.textContent}: ${number ?? "record"}`), cell];
    }));
    return [[head], [...fields.filter((row) => !prose.includes(row)), ...spread]];
  }

  // The fields that cannot tell the candidates apart, on a line or two under the table.
  summary(aside) {
    const line = (title, fields) => fields.length > 0 && element("div", { class: "aside" }, element("b", {}, title), ...fields.map((field) =>
      element("div", {}, element("span", { class: "quiet" }, field.name), this.ownValue(field, field.own))));
    return [line("Same in all", aside.filter((field) => field.agreed)), line("Blank in all candidates", aside.filter((field) => field.empty))].filter(Boolean);
  }

  get folded() { return Boolean(this.host.querySelector(".fold")); }

  // In words, what lies below and to the right of the part in view.
  get beyond() {
    const cells = this.rows.flat().filter((cell) => cell.dataset.field);
    const count = (side, by) => new Set(cells.filter((cell) => this.overhang(cell) === side).map((cell) => cell.dataset[by])).size;
    const noun = { line: this.searching ? "more result" : "more candidate", field: "more field" };
    const [down, along] = this.layout.upright ? ["field", "line"] : ["line", "field"];
    const [below, right] = [count("below", down), count("right", along)];
    const rest = this.host.scrollTop + this.host.clientHeight < this.host.scrollHeight - 2 && "↓ More below (Page Down)";
    return [below ? `↓ ${plural(below, noun[down])} below (Page Down)` : rest, right && `→ ${plural(right, noun[along])} to the right`].filter(Boolean).join(" · ");
  }

  // The records of a cluster stand together, with no rule between them and a heavier one after.
  bracket(units) {
    const lines = units.flat();
    for (const cell of this.host.querySelectorAll(".record")) cell.classList.toggle("within", lines[0]?.group === 0);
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
    this.host.style.scrollPaddingTop = `${this.host.querySelector(".pinned")?.offsetHeight ?? 0}px`;
    (this.layout.upright ? this.rows[current]?.[1] : this.rows[current]?.[0])?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  // What a candidate lacks can only be marked in the record itself.
  compareWith(n) {
    if (n === this.compared) return;
    this.compared = n;
    this.shown.forEach((field, c) => {
      const pieces = this.lines[n]?.cells[field.f].record_pieces;
      this.own[c].replaceChildren(this.ownValue(field, pieces ? wordsOf(pieces) : field.own));
    });
  }
}
