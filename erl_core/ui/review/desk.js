// The review desk: keys and buttons in, one case at a time out.

// Nobody judges a case this soon after it appears. Such a press belongs to the case before: a double press or a bounce.
const LOOK_MS = 400;
const POLL_MS = 4000;
const REFUSED = [401, 403];
const MARGIN = 32; // the page's own padding below the card
const KEYS = {
  0: "none", "+": "several", "=": "several", Enter: "confirm", " ": "tick", u: "unsure", s: "skip", z: "undo", "/": "search",
  n: "note", f: "unfold", a: "mine", i: "instructions", "?": "help", m: "more", Escape: "back",
  ArrowDown: "next", ArrowRight: "next", ArrowUp: "previous", ArrowLeft: "previous",
};
const NEED_NO_CASE = new Set(["undo", "mine", "help", "more", "close", "older", "newer", "revisit"]);
const CONTROLS = "input, textarea, select, button, a, summary, [role], [contenteditable]";
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

class Desk {
  constructor(root, options) {
    Object.assign(this, { root, options, card: null, last: null, pending: null, readyAt: Infinity, ticked: new Set(), hits: null });
    this.line = new Line(options.address, (down) => this.locked || this.showProblem(down && this.connectionText()));
    this.exchange({ do: "show" });
  }

  $(id) { return this.root.getElementById(id); }
  button(action) { return this.root.querySelector(`[data-do="${action}"]`); }
  get dialog() { return this.root.querySelector("dialog[open]"); }
  get lines() { return this.hits ?? this.card.lines; }
  get ticking() { return this.card.one_file || this.wantsSeveral || this.ticked.size > 0; }
  get settling() { return this.options.desk === "disputes"; }

  listen(signal) {
    const on = (target, type, handler) => target.addEventListener(type, handler, { signal, capture: true });
    on(window, "keydown", (event) => this.onKey(event));
    on(window, "resize", () => this.draw());
    on(window, "offline", () => this.check());
    on(window, "beforeunload", (event) => this.pending?.do === "answer" && event.preventDefault());
    on(this.$("desk"), "click", (event) => {
      const control = event.target.closest("[data-do]");
      if (control) this.perform(control.dataset.do, event, control.dataset.on);
    });
    on(this.$("records"), "mouseover", (event) => {
      const n = this.records?.rows.findIndex((cells) => cells.includes(event.target.closest("td, th")));
      if (n >= 0 && (event.movementX || event.movementY)) this.records.compareWith(n);
    });
    on(this.$("query"), "input", () => this.find());
    on(this.$("desk"), "close", () => this.focus());
    const timer = setInterval(() => this.poll(), POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  poll() {
    if (this.pending || document.hidden) return;
    if (this.card || this.dialog) this.check();
    else this.exchange({ do: "show" }, { quietly: true });
  }

  // Finds a lost connection before the clerk answers, and takes the records off the screen once a session has ended.
  async check() {
    const reply = await this.line.send({ do: "check" }, () => false);
    if (REFUSED.includes(reply?.status) && !this.pending) this.lock(reply);
  }

  lock({ error, status }) {
    Object.assign(this, { locked: true, last: null, mayExtend: false });
    this.close();
    this.$("earlier").replaceChildren();
    this.say("");
    this.show(null);
    this.showProblem(error, status);
  }

  // Keys and buttons

  onKey(event) {
    const [target] = event.composedPath();
    const inside = event.composedPath().includes(this.$("desk"));
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (!inside && (target.matches?.(CONTROLS) || target.closest?.('[role="dialog"]') || !this.$("desk").offsetParent)) return;
    const [action, on] = this.actionFor(event, target);
    if (inside) event.stopPropagation(); // Streamlit has single-key shortcuts of its own.
    if (event.repeat && target.tagName === "BUTTON" && ["Enter", " "].includes(event.key)) event.preventDefault();
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || ["next", "previous"].includes(action)) this.perform(action, event, on);
  }

  actionFor({ key, code, shiftKey }, target) {
    if (this.dialog) {
      const keys = { ArrowDown: "next", ArrowUp: "previous", ArrowLeft: "newer", ArrowRight: "older" };
      return this.dialog.id === "mine" ? [keys[key]] : [["i", "?"].includes(key) && "close"];
    }
    if (target.id === "note") return [["Enter", "Escape"].includes(key) && "back"];
    if (target.id === "query") return [{ Enter: "add", Escape: "back", ArrowDown: "next", ArrowUp: "previous" }[key]];
    if ((target.matches?.("button, a") && key === "Enter") || (target.matches?.("button, input") && key === " ")) return [];
    if (this.unfolded && key.startsWith("Arrow") && target.id === "records") return [];
    if (/^[1-9]$/.test(key)) return ["choose", key - 1];
    if (/^Digit[1-9]$/.test(code) && !(key in KEYS)) return [shiftKey ? "tick" : "choose", code.at(-1) - 1];
    // On a keyboard in another script, a letter goes by its place.
    const letter = /^Key[A-Z]$/.test(code) && !/^[a-z]$/i.test(key) ? code.at(-1) : key;
    return [KEYS[letter.length === 1 ? letter.toLowerCase() : letter]];
  }

  perform(action, event, on) {
    if (!this.card && !NEED_NO_CASE.has(action) && !this.dialog) return;
    if (this.button(action)?.matches("footer :disabled, #finished [hidden]") || (this.pending && !this.dialog && action !== "help")) {
      return event.preventDefault();
    }
    const changes = ["choose", "tick", "confirm", "none", "unsure", "skip", "undo", "more"].includes(action);
    if (changes && event.timeStamp < this.readyAt) {
      event.preventDefault();
      if (this.readyAt < Infinity) this.readyAt = Math.max(this.readyAt, event.timeStamp + LOOK_MS / 2);
      return this.say("That press came too soon to be for this case, and was ignored.");
    }
    this[action](on);
  }

  choose(n) {
    if (!this.lines[n]) return;
    if (this.hits) this.add(n);
    else if (this.ticking) this.tick(n);
    else this.answer([this.lines[n].row]);
  }

  tick(n = this.current) {
    const row = !this.hits && this.lines[n]?.row;
    if (!Number.isInteger(row)) return;
    if (!this.ticked.delete(row)) this.ticked.add(row);
    this.current = Number(n);
    this.drawState();
  }

  confirm() {
    if (this.ticked.size || this.card.one_file) this.answer([...this.ticked]);
    else if (this.current >= 0) this.answer([this.lines[this.current].row]);
  }

  none() { this.answer([]); }
  unsure() { this.answer([...this.ticked], true); }
  skip() { this.exchange({ do: "skip", id: this.card.id }, { said: this.card.chosen ? "Your earlier answer stands." : "Skipped." }); }
  undo() { this.exchange({ do: "undo", id: this.last }, { said: "Undone. Answer this case again." }); }
  more() { this.exchange({ do: "more" }); }
  next() { this.move(1); }
  previous() { this.move(-1); }
  help() { this.$("help").showModal(); }
  close() { this.dialog?.close(); }
  older() { if (this.hasOlder) this.mine(this.page + 1); }
  newer() { if (this.page) this.mine(this.page - 1); }

  several() {
    this.wantsSeveral = !this.wantsSeveral;
    this.drawState();
  }

  move(step) {
    if (this.dialog) {
      const buttons = [...this.$("earlier").querySelectorAll("button")];
      return buttons[buttons.indexOf(this.root.activeElement) + step]?.focus();
    }
    this.current = Math.min(Math.max(this.current + step, 0), this.lines.length - 1);
    if (!this.hits) this.focus();
    this.drawState();
  }

  unfold() {
    this.unfolded = !this.unfolded;
    this.draw();
    if (this.unfolded) this.$("records").focus();
    else this.focus();
  }

  note() {
    this.$("noting").hidden = false;
    this.draw();
    this.$("note").focus();
  }

  back() {
    Object.assign(this, { hits: null, current: -1, unfolded: false });
    this.$("noting").hidden = !this.$("note").value;
    this.draw();
    this.focus();
  }

  instructions() {
    this.$("instructions-text").textContent = this.card.instructions || "This project has no instructions yet. An analyst can write them.";
    this.$("instructions").showModal();
  }

  // Searching

  search() {
    Object.assign(this, { hits: [], current: -1 });
    this.$("query").value = "";
    this.$("hits").textContent = "";
    this.draw();
    this.$("query").focus();
  }

  // One search runs at a time; what is typed meanwhile is searched next.
  async find() {
    if (this.finding) return;
    this.finding = true;
    const { id } = this.card;
    const text = this.$("query").value;
    const wanted = () => this.hits && this.card?.id === id;
    const reply = await this.line.send({ do: "search", id, text }, wanted);
    this.finding = false;
    if (!reply || !wanted()) return;
    if (reply.error) return this.showProblem(reply.error, reply.status);
    if (text !== this.$("query").value) return this.find();
    Object.assign(this, { hits: reply.lines, current: reply.lines.length ? 0 : -1 });
    const count = reply.lines.length < 10 ? plural(reply.lines.length, "record") : "The 10 most alike";
    this.$("hits").textContent = !text.trim() ? "" : reply.lines.length ? `${count}. ↑ ↓ choose, Enter adds to the card.` : "Nothing found. Try fewer words.";
    this.draw();
  }

  add(n = this.current) {
    const line = this.hits[n];
    if (!line || this.finding) return;
    if (!this.card.lines.some(({ row }) => row === line.row)) this.card.lines.push({ ...line, found: true });
    this.ticked.add(line.row);
    this.back();
  }

  // Earlier answers

  async mine(page = 0) {
    const reply = await this.line.send({ do: "answers", page }, () => false);
    if (!reply) return;
    if (reply.error) return this.showProblem(reply.error, reply.status);
    Object.assign(this, { page, hasOlder: reply.more });
    const items = reply.answers.map(({ id, when, record, unsure, partners, note }) => {
      const said = unsure ? "Unsure" : partners > 1 ? `${partners} matches` : partners ? "Match" : "No match";
      const about = `${note ? `“${note}” ` : ""}${record.filter(Boolean).join(" · ").slice(0, 200)}`;
      const parts = [element("span", { class: "quiet" }, when), element("b", {}, said), element("span", {}, about)];
      return element("li", {}, element("button", { "data-do": "revisit", "data-on": id }, ...parts));
    });
    this.$("earlier").replaceChildren(...(items.length ? items : [element("li", {}, page ? "No older answers." : "No answers yet.")]));
    this.button("newer").disabled = !page;
    this.button("older").disabled = !reply.more;
    if (!this.dialog) this.$("mine").showModal();
    this.$("mine").querySelector("button:enabled").focus();
  }

  revisit(id) {
    this.close();
    if (!this.pending) this.exchange({ do: "revisit", id });
  }

  // Talking to the server

  answer(chosen, unsure = false) {
    const { id, lines } = this.card;
    const numbers = this.numbers(({ row }) => chosen.includes(row));
    const said = `Saved: ${unsure ? "unsure" : chosen.length ? `match with ${numbers}` : "no match"}.`;
    const found = lines.filter((line) => line.found).map((line) => line.row);
    this.exchange({ do: "answer", id, chosen, unsure, found, note: this.$("note").value }, { said });
  }

  // The card stays locked until the server has stored the message and sent the next case.
  async exchange(message, { said = "", quietly = false } = {}) {
    this.pending = quietly ? null : message;
    const turn = (this.turn = Symbol());
    this.$("desk").classList.toggle("waiting", !quietly);
    const reply = await this.line.send(message, () => message.do === "answer" || (!quietly && this.$("desk").isConnected));
    if (turn !== this.turn) return;
    this.pending = null;
    this.$("desk").classList.remove("waiting");
    if (!reply || (quietly && !reply.card && (this.locked ? reply.error : !reply.error))) return;
    const error = reply.error && `${reply.error}${message.do === "answer" ? " This answer was not saved." : ""}`;
    if (REFUSED.includes(reply.status)) return this.lock({ ...reply, error });
    if (error) return this.showProblem(error);
    this.locked = false;
    if ("last" in reply) this.last = reply.last;
    this.mayExtend = reply.may_extend;
    this.showProblem(reply.notice);
    this.say(reply.notice ? "" : said);
    this.show(reply.card, !quietly);
  }

  connectionText() {
    const unsaved = this.pending?.do === "answer" ? "This answer is not saved yet, and will be sent again." : "Earlier answers are saved.";
    return `The connection is lost. ${unsaved} Keep this page open.`;
  }

  // Drawing

  show(card, takeFocus = false) {
    const proposed = this.settling ? [] : card?.lines.filter((line) => line.member).map((line) => line.row);
    Object.assign(this, { card, hits: null, current: -1, unfolded: false, wantsSeveral: false, readyAt: Infinity });
    this.ticked = new Set(card?.chosen ?? proposed);
    this.$("note").value = card?.note ?? "";
    this.$("noting").hidden = !card?.note;
    this.$("desk").dataset.case = card?.id ?? "";
    delete this.$("desk").dataset.ready;
    this.draw();
    if (takeFocus && !this.dialog) this.focus();
    // The time to look starts when the case is painted, which in a hidden tab is not yet.
    requestAnimationFrame(() => {
      if (this.card !== card) return;
      this.readyAt = performance.now() + LOOK_MS;
      const announce = () => {
        if (this.card !== card) return;
        if (performance.now() < this.readyAt) setTimeout(announce, this.readyAt - performance.now());
        else this.$("desk").dataset.ready = "";
      };
      announce();
    });
  }

  draw() {
    const { card } = this;
    const top = this.$("desk").getBoundingClientRect().top + (this.root.host?.closest("section")?.scrollTop ?? 0);
    this.$("desk").style.height = card ? `${Math.max(innerHeight - top - MARGIN, 440)}px` : "";
    for (const id of ["records", "choices", "left"]) this.$(id).hidden = !card;
    this.$("finished").hidden = Boolean(card || this.locked);
    this.$("searching").hidden = !this.hits;
    this.button("undo").disabled = !this.last;
    this.button("instructions").disabled = !card;
    this.button("more").hidden = Boolean(card) || !this.mayExtend;
    this.$("question").textContent = this.question();
    this.fill("context", [this.context()].filter(Boolean));
    this.fill("answers", (card?.answers ?? []).map((answer) => this.opinion(answer)));
    if (!card) {
      this.$("records").replaceChildren();
      this.$("ending").textContent = this.settling
        ? "When two clerks disagree, or one is unsure, the case comes here."
        : "Every case for you is answered or with a colleague. New ones will appear here.";
      return;
    }
    this.$("left").textContent = `${plural(card.left, this.settling ? "dispute" : "case")} left`;
    this.$("none").textContent = card.one_file ? "None is the same" : "No match";
    this.$("skipping").textContent = card.chosen ? "Keep my answer" : "Skip";
    this.button("several").hidden = card.one_file;
    this.button("unsure").hidden = this.button("unsure").disabled = this.settling;
    this.heads = this.lines.map((line, n) => this.head(line, n));
    this.records = new Records(this.$("records"), card, this.lines, this.heads, this.unfolded);
    this.button("unfold").hidden = !(this.unfolded || this.records.folded);
    this.button("unfold").setAttribute("aria-pressed", this.unfolded);
    this.drawState();
  }

  drawState() {
    const { card, ticked } = this;
    this.records.mark(this.current, this.hits ? new Set() : ticked);
    this.$("choices").inert = Boolean(this.hits);
    this.$("records").classList.toggle("hits", Boolean(this.hits));
    if (this.hits) return;
    card.lines.forEach((line, n) => {
      this.heads[n].querySelector("input").checked = ticked.has(line.row);
      this.heads[n].querySelector(".tag").textContent = this.heads[n].title = this.tag(line);
    });
    const confirming = this.confirming();
    this.$("confirming").textContent = confirming || "Match";
    this.button("confirm").hidden = !confirming;
    this.button("several").setAttribute("aria-pressed", this.ticking);
  }

  head(line, n) {
    const name = `${this.hits ? "result" : "candidate"} ${n + 1}`;
    const choose = element("button", { "data-do": "choose", "data-on": n, "aria-label": `${this.hits ? "Add" : "Choose"} ${name}` }, `${n + 1}`);
    if (this.hits) return element("div", {}, choose);
    const tick = element("input", { type: "checkbox", "data-do": "tick", "data-on": n, "aria-label": `Tick ${name}` });
    // A cluster's tags change as records are ticked, and must not move the columns.
    const tag = element("span", { class: "tag", style: this.card.one_file && !this.card.audit ? "min-width: 68px" : "" }, this.tag(line));
    return element("div", {}, choose, tick, tag);
  }

  tag(line) {
    const { card } = this;
    const on = this.ticked.has(line.row);
    const place = line.member ? (on ? "in cluster" : "split off") : `${on ? "merge" : "nearby"}${line.others ? ` +${line.others}` : ""}`;
    const clerks = card.answers.filter(({ chosen }) => chosen.includes(line.row)).map(({ clerk }) => clerk);
    const score = line.probability !== null && `${Math.round(line.probability * 100)}%`;
    return [line.found ? "found" : card.one_file && !card.audit && !this.settling && place, score, ...clerks].filter(Boolean).join(", ");
  }

  confirming() {
    const { card, ticked } = this;
    if (card.one_file && !card.audit && !this.settling) {
      const split = this.numbers((line) => line.member && !ticked.has(line.row));
      const merged = this.numbers((line) => !line.member && ticked.has(line.row));
      const changes = [split && `split off ${split}`, merged && `merge with ${merged}`].filter(Boolean).join("; ");
      return changes ? changes[0].toUpperCase() + changes.slice(1) : ticked.size ? "Confirm cluster" : "Confirm: no duplicate";
    }
    if (ticked.size) return `Match with ${this.numbers(({ row }) => ticked.has(row))}`;
    if (card.one_file) return "Confirm: no duplicate";
    return this.current >= 0 ? `Match with ${this.current + 1}` : "";
  }

  // Such as "1, 3".
  numbers(wanted) {
    return this.card.lines.flatMap((line, n) => (wanted(line) ? n + 1 : [])).join(", ");
  }

  question() {
    const { card } = this;
    if (!card) return this.locked ? "Review is closed to you" : this.settling ? "No dispute is waiting" : "Nothing is left to review";
    if (this.hits) return "Search the whole file for the record's partner.";
    if (!card.lines.length) return "This record has no candidates. Search for its partner, or answer “no match”.";
    if (!card.one_file) return "Which candidate is the same as the record? Press its number.";
    if (card.lines.some((line) => line.member) && !this.settling) return "Are the ticked records all the same as the top one?";
    return "Is any of these the same as the top record? Tick it by its number.";
  }

  context() {
    const { card } = this;
    if (card?.chosen) return "You are changing an earlier answer. It stands until you save another.";
    if (card?.audit && !this.settling) return "Audit case: the candidates are in no order. Find every partner, and search (/) before you answer that there is none.";
    return card?.reason && `Asked again, because ${card.reason}.`;
  }

  opinion({ clerk, unsure, chosen, note }) {
    const numbers = this.numbers(({ row }) => chosen.includes(row));
    const said = unsure ? `unsure${numbers && `, perhaps ${numbers}`}` : numbers ? `match with ${numbers}` : "no match";
    return element("li", {}, element("b", {}, clerk), `: ${said}${note && ` — “${note}”`}`);
  }

  showProblem(text, status) {
    const next = encodeURIComponent(location.pathname + location.search);
    const link = status === 401 && element("a", { href: `/sign-in?next=${next}` }, "Sign in again");
    if ((text || "") === this.problem) return;
    this.problem = text || "";
    this.fill("problem", [text && `${text} `, link].filter(Boolean));
    if (this.card) this.records?.fold();
  }

  fill(id, children) {
    this.$(id).replaceChildren(...children);
    this.$(id).hidden = !children.length;
  }

  say(text) { this.$("status").textContent = text; }
  focus() { this.$("desk").focus({ preventScroll: true }); }
}

// Streamlit may call this again on a rerun. The desk, and an answer on its way, must outlive that.
export default function mount({ parentElement, data }) {
  parentElement.desk ??= new Desk(parentElement, data);
  parentElement.listening?.abort();
  const listening = (parentElement.listening = new AbortController());
  parentElement.desk.listen(listening.signal);
  return () => listening.abort();
}
