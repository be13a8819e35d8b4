// The review desk: keys and buttons in, one case at a time out.

// Nobody judges a case this soon after it appears. Such a press belongs to the case before: a double press or a bounce.
const LOOK_MS = 400;
const POLL_MS = 4000;
const REFUSED = [401, 403];
const NEED_NO_CASE = new Set(["undo", "mine", "help", "more", "close", "older", "newer", "revisit"]);
const CONTROLS = "input, textarea, select, button, a, summary, [role], [contenteditable]";
const TYPING = 'textarea, input:not([aria-expanded="false"]), [role="dialog"], [role="listbox"], [role="menu"]';

class Desk {
  constructor(root, options) {
    Object.assign(this, { root, options, card: null, last: null, pending: null, readyAt: Infinity, hits: null, view: new View(this) });
    this.line = new Line(options.address, (down) => this.locked || this.view.problem(down && this.connectionText()));
    this.exchange({ do: "show" });
  }

  $(id) { return this.root.getElementById(id); }
  button(action) { return this.root.querySelector(`[data-do="${action}"]`); }
  get dialog() { return this.root.querySelector("dialog[open]"); }
  get lines() { return this.hits ?? this.choice.lines; }
  get settling() { return this.options.desk === "disputes"; }

  listen(signal) {
    const on = (target, type, handler) => target.addEventListener(type, handler, { signal, capture: true });
    on(window, "keydown", (event) => this.onKey(event));
    on(window, "pointerdown", () => (this.clicked = true));
    on(this.$("records"), "scroll", () => this.view.drawBeyond());
    on(window, "resize", () => this.view.draw());
    on(window, "offline", () => this.check());
    on(window, "beforeunload", (event) => this.pending?.do === "answer" && event.preventDefault());
    on(this.$("desk"), "click", (event) => {
      const control = event.target.closest("[data-do]");
      if (control) this.perform(control.dataset.do, event, control.dataset.on);
    });
    on(this.$("records"), "mouseover", (event) => {
      const n = this.view.records?.rows.findIndex((cells) => cells.includes(event.target.closest("td, th")));
      if (n >= 0 && (event.movementX || event.movementY)) this.view.records.compareWith(n);
    });
    on(this.$("query"), "input", () => this.find());
    on(this.$("note"), "input", () => this.keepNote());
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
    this.view.problem(error, status);
  }

  // Keys and buttons

  onKey(event) {
    const [target] = event.composedPath();
    const inside = event.composedPath().includes(this.$("desk"));
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.key === "Tab") this.clicked = false;
    // A control elsewhere on the page keeps its keys if it is being typed in, or was reached by keyboard.
    const elsewhere = target.closest?.(TYPING) || (!this.clicked && target.matches?.(CONTROLS));
    if (!inside && (elsewhere || !this.$("desk").offsetParent)) return;
    const [action, on] = actionFor(event, target, this);
    if (action && !inside) this.focus();
    if (inside || action) event.stopPropagation(); // Streamlit has single-key shortcuts of its own.
    if (event.repeat && target.tagName === "BUTTON" && ["Enter", " "].includes(event.key)) event.preventDefault();
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || ["next", "previous"].includes(action)) this.perform(action, event, on);
  }

  perform(action, event, on) {
    if (!this.card && !NEED_NO_CASE.has(action) && !this.dialog) return;
    if (this.button(action)?.matches("footer :disabled, #finished [hidden]") || (this.pending && !this.dialog && action !== "help")) {
      return event.preventDefault();
    }
    const changes = ["choose", "tick", "apart", "confirm", "none", "unsure", "skip", "undo", "more"].includes(action);
    if (changes && event.timeStamp < this.readyAt) {
      event.preventDefault();
      if (this.readyAt < Infinity) this.readyAt = Math.max(this.readyAt, event.timeStamp + LOOK_MS / 2);
      return this.say("That press came too soon to be for this case, and was ignored.");
    }
    this[action](on);
  }

  choose(n) {
    const [line] = this.hits ? [this.hits[n]] : (this.choice.units[n] ?? []);
    if (!line) return;
    if (this.hits) this.add(n);
    else if (this.choice.ticking) this.tick(n);
    else this.answer([line.row]);
  }

  tick(n) {
    const line = !this.hits && (n === undefined ? this.lines[this.current] : this.choice.units[n]?.[0]);
    if (!line) return;
    this.choice.toggle(line.row);
    this.current = this.lines.indexOf(line);
    this.dropWarning();
    this.view.drawState();
  }

  apart(row = this.lines[this.current]?.row) {
    const line = !this.hits && this.lines.find((one) => one.row === Number(row));
    if (!line || !this.choice.maySetApart(line)) return;
    this.choice.setApart(line);
    this.current = this.lines.indexOf(line);
    this.view.draw();
    this.focus();
  }

  confirm() {
    const { ticked } = this.choice;
    if (this.taking) this.answer(this.taking);
    else if (ticked.size || this.card.one_file) this.answer([...ticked]);
    else if (this.current >= 0) this.answer([this.lines[this.current].row]);
  }

  // Where the records left behind would make a cluster of their own, that outcome is shown before it is saved.
  none() {
    const { ticked } = this.choice;
    if (this.lines.filter((line) => line.group === 0).length < 2 || !ticked.size) return this.answer([]);
    ticked.clear();
    this.say("Not saved yet. Enter saves this.");
    this.view.drawState();
  }

  unsure() { this.answer([...this.choice.ticked], true); }

  skip() {
    const said = this.card.changing ? "Your earlier answer stands." : "Skipped.";
    this.exchange({ do: "skip", id: this.card.id, note: this.$("note").value }, { said });
  }

  undo() { this.exchange({ do: "undo", id: this.last }, { said: "Undone. Answer this case again." }); }
  more() { this.exchange({ do: "more" }); }
  next() { this.move(1); }
  previous() { this.move(-1); }
  down(way = 1) { this.$("records").scrollBy(0, way * 0.5 * this.$("records").clientHeight); }
  up() { this.down(-1); }
  help() { this.$("help").showModal(); }
  close() { this.dialog?.close(); }
  older() { if (this.hasOlder) this.mine(this.page + 1); }
  newer() { if (this.page) this.mine(this.page - 1); }

  several() {
    this.choice.several = !this.choice.several;
    this.view.drawState();
  }

  move(step) {
    if (this.dialog) {
      const buttons = [...this.$("earlier").querySelectorAll("button")];
      return buttons[buttons.indexOf(this.root.activeElement) + step]?.focus();
    }
    this.current = Math.min(Math.max(this.current + step, 0), this.lines.length - 1);
    if (!this.hits) this.focus();
    this.view.drawState();
  }

  unfold() {
    this.unfolded = !this.unfolded;
    this.view.draw();
    this.focus();
  }

  note() {
    this.$("noting").hidden = false;
    this.view.draw();
    this.$("note").focus();
  }

  back() {
    this.dropWarning();
    Object.assign(this, { hits: null, current: -1, unfolded: false });
    this.$("noting").hidden = !this.$("note").value;
    this.view.draw();
    this.focus();
  }

  instructions() {
    this.$("instructions-text").textContent = this.card.instructions || "This project has no instructions yet. An analyst can write them.";
    this.$("instructions").showModal();
  }

  // Instructions show by themselves until this user has seen them as they now stand. The browser keeps only a checksum.
  brief() {
    const key = `instructions ${this.options.user} ${this.options.address}`;
    const sum = [...this.card.instructions].reduce((sum, sign) => (31 * sum + sign.codePointAt(0)) | 0, 0).toString();
    if (!this.card.instructions || this.settling || this.dialog || localStorage.getItem(key) === sum) return;
    localStorage.setItem(key, sum);
    this.instructions();
  }

  // Searching

  search() {
    Object.assign(this, { hits: [], current: -1, adding: false });
    this.$("query").value = "";
    this.$("hits").textContent = "";
    this.view.draw();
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
    if (reply.error) return this.view.problem(reply.error, reply.status);
    if (text !== this.$("query").value) return this.find();
    Object.assign(this, { hits: reply.lines, current: reply.lines.length ? 0 : -1 });
    const count = reply.lines.length < 10 ? plural(reply.lines.length, "record") : "The 10 most alike";
    this.$("hits").textContent = !text.trim() ? "" : reply.lines.length ? `${count}. ↑ ↓ choose, Enter adds to the card.` : "Nothing found. Try fewer words.";
    this.view.draw();
    if (this.adding) this.add();
  }

  async add(n = this.current) {
    const { card, choice } = this;
    const line = this.hits[n];
    this.adding = this.finding; // An Enter that came before the results is for the first of them.
    if (!line || this.finding) return;
    if (card.grouped) {
      this.pending = { do: "group", id: card.id, found: [line.row] };
      const reply = await this.line.send(this.pending, () => false);
      this.pending = null;
      if (!reply || this.card !== card) return;
      if (reply.error) return this.view.problem(reply.error, reply.status);
      card.lines = reply.lines;
    } else if (!card.lines.some(({ row }) => row === line.row)) card.lines.push({ ...line, found: true });
    if (choice.replaceable) choice.ticked.clear();
    choice.toggle(line.row, true);
    this.back();
  }

  // Earlier answers

  async mine(page = 0) {
    const reply = await this.line.send({ do: "answers", page }, () => false);
    if (!reply) return;
    if (reply.error) return this.view.problem(reply.error, reply.status);
    Object.assign(this, { page, hasOlder: reply.more });
    this.view.earlier(reply.answers, page);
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
    const numbers = this.choice.numbers(({ row }) => chosen.includes(row));
    const said = `Saved: ${unsure ? "unsure" : chosen.length ? `match with ${numbers}` : "no match"}.`;
    const found = lines.filter((line) => line.found).map((line) => line.row);
    const [apart, take] = [[...this.choice.apart], chosen === this.taking];
    this.exchange({ do: "answer", id, chosen, unsure, found, apart, take, note: this.$("note").value }, { said });
  }

  // A note is stored as it is typed, one request at a time, so that no reload or ended session can lose it.
  async keepNote() {
    if (this.noting || !this.card) return;
    const message = (this.noting = { do: "note", id: this.card.id, note: this.$("note").value });
    await this.line.send(message, () => this.card?.id === message.id);
    this.noting = null;
    if (this.$("note").value !== message.note && this.card?.id === message.id) this.keepNote();
  }

  // The partner belongs to another record. Nothing is saved until the user has seen that and pressed Enter.
  warn(text, chosen) {
    Object.assign(this, { taking: chosen, current: this.lines.findIndex(({ row }) => chosen.includes(row)), readyAt: performance.now() + LOOK_MS });
    this.view.problem(`${text} Enter links it anyway; Esc goes back.`);
    this.say("");
    this.view.drawState();
    this.announce();
  }

  dropWarning() {
    if (this.taking) this.view.problem("");
    this.taking = null;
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
    if (error) return this.view.problem(error);
    if (reply.taken) return this.warn(reply.taken, message.chosen);
    this.locked = false;
    if ("last" in reply) this.last = reply.last;
    this.mayExtend = reply.may_extend;
    this.view.problem(reply.notice);
    this.say(reply.notice ? "" : said);
    this.show(reply.card, !quietly);
  }

  connectionText() {
    const unsaved = this.pending?.do === "answer" ? "This answer is not saved yet, and will be sent again." : "Earlier answers are saved.";
    return `The connection is lost. ${unsaved} Keep this page open.`;
  }

  // Showing a case

  show(card, takeFocus = false) {
    Object.assign(this, { card, choice: card && new Choice(card), taking: null, hits: null, current: -1, unfolded: false, readyAt: Infinity });
    this.$("note").value = card?.note ?? "";
    this.$("noting").hidden = !card?.note;
    this.$("desk").dataset.case = card?.id ?? "";
    delete this.$("desk").dataset.ready;
    this.view.draw();
    if (takeFocus && !this.dialog) this.focus();
    if (card) this.brief();
    // The time to look starts when the case is painted, which in a hidden tab is not yet.
    requestAnimationFrame(() => {
      if (this.card !== card) return;
      this.readyAt = performance.now() + LOOK_MS;
      this.announce();
    });
  }

  // Marks the desk as ready once the time to look has passed.
  announce(card = this.card) {
    if (this.card !== card) return;
    const wait = this.readyAt - performance.now();
    this.$("desk").toggleAttribute("data-ready", wait <= 0);
    if (wait > 0) setTimeout(() => this.announce(card), wait);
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
