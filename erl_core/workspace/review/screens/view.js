// Draws the desk's state. It changes none of it.

const MARGIN = 32; // the page's own padding below the card

class View {
  constructor(desk) { this.desk = desk; }

  $(id) { return this.desk.$(id); }

  draw() {
    const { desk } = this;
    const { card, hits, settling } = desk;
    const top = this.$("desk").getBoundingClientRect().top + (desk.root.host?.closest("section")?.scrollTop ?? 0);
    this.$("desk").style.height = card ? `${Math.max(innerHeight - top - MARGIN, 440)}px` : "";
    for (const id of ["records", "choices", "left"]) this.$(id).hidden = !card;
    this.$("finished").hidden = Boolean(card || desk.locked);
    this.$("searching").hidden = !hits;
    this.$("outcome").hidden = !card?.grouped || Boolean(hits);
    desk.button("undo").disabled = !desk.last;
    desk.button("instructions").disabled = !card;
    desk.button("more").hidden = Boolean(card) || !desk.mayExtend;
    this.$("beyond").hidden = true;
    this.$("question").textContent = this.question();
    this.fill("context", [this.context()].filter(Boolean));
    this.fill("answers", (card?.answers ?? []).map((one) => element("li", {}, element("b", {}, one.clerk), desk.choice.opinion(one))));
    if (!card) {
      this.$("records").replaceChildren();
      this.$("ending").textContent = settling
        ? "When answers contradict each other, or a clerk is unsure, the case comes here."
        : "Every case for you is answered or with a colleague. New ones will appear here.";
      return;
    }
    this.$("left").textContent = `${plural(card.left, settling ? "dispute" : "case")} left${this.rise(card)}`;
    this.$("none").textContent = card.one_file ? "None is the same" : "No match";
    this.$("skipping").textContent = card.changing ? "Keep my answer" : "Skip";
    desk.button("several").hidden = card.one_file;
    desk.button("unsure").hidden = desk.button("unsure").disabled = settling;
    const units = hits ? hits.map((line) => [line]) : desk.choice.units;
    this.heads = units.flatMap((unit, n) => unit.map((line) => this.head(line, n, line === unit[0])));
    this.drawChoice();
    this.records = new Records(this.$("records"), card, desk.lines, this.heads, { unfolded: desk.unfolded, searching: Boolean(hits) });
    if (card.grouped && !hits) this.records.bracket(units);
    desk.button("unfold").hidden = !(desk.unfolded || this.records.folded);
    desk.button("unfold").setAttribute("aria-pressed", desk.unfolded);
    this.drawState();
  }

  drawState() {
    const { choice, current, hits } = this.desk;
    this.records.mark(current, hits ? new Set() : choice.ticked);
    this.$("choices").inert = Boolean(hits);
    this.drawChoice();
    this.drawBeyond();
  }

  drawBeyond() { this.fill("beyond", [this.desk.card && this.records?.beyond].filter(Boolean)); }

  drawChoice() {
    const { card, choice, current, hits, taking } = this.desk;
    if (hits) return;
    choice.lines.forEach((line, n) => {
      const [tick, tag, apart] = ["input", ".tag", ".apart"].map((part) => this.heads[n].querySelector(part));
      const clerks = card.answers.filter(({ about, chosen }) => about === null && chosen.includes(line.row)).map(({ clerk }) => clerk);
      tag.textContent = this.heads[n].title = [choice.tag(line, Boolean(tick)), line.probability, ...clerks].filter(Boolean).join(", ");
      if (tick) tick.checked = choice.has(line);
      if (apart) apart.disabled = !choice.maySetApart(line);
    });
    if (card.grouped) this.$("outcome").replaceChildren(element("b", {}, "After saving"), ...choice.outcome.map((part) => element("span", {}, part)));
    const action = taking ? "Link it anyway" : choice.action || (current >= 0 ? `Match with ${current + 1}` : "");
    this.$("confirming").textContent = action || "Match";
    this.desk.button("confirm").hidden = !action;
    this.desk.button("several").setAttribute("aria-pressed", Boolean(choice.ticking));
  }

  // Only the first record of a unit has its number and its box.
  head(line, n, first) {
    const { card, choice, hits } = this.desk;
    const name = `${hits ? "result" : card.grouped ? "group" : "candidate"} ${n + 1}`;
    const choose = element("button", { "data-do": "choose", "data-on": n, "aria-label": `${hits ? "Add" : "Choose"} ${name}` }, `${n + 1}`);
    if (hits) return element("div", {}, choose);
    const tick = element("input", { type: "checkbox", "data-do": "tick", "data-on": n, "aria-label": `Tick ${name}` });
    const controls = first ? [choose, tick] : [element("span", { class: "indent" })];
    const label = choice.apart.has(line.row) ? "Put back" : "Set apart";
    const apart = card.grouped && element("button", { class: "apart", "data-do": "apart", "data-on": line.row, "aria-label": `${label}: this record of ${name}` }, label);
    return element("div", { class: card.grouped ? "grouped" : "" }, ...controls, element("span", { class: "tag" }), apart);
  }

  // Why more cases are left than before, for the next few cards. Undo alone brings back one.
  rise(card) {
    const more = card.left - (this.last?.left ?? card.left);
    if (more > 1) {
      const cause = card.run === this.queuedBy ? "were added" : "were added when the model was refitted";
      this.risen = { text: ` (${more} ${cause})`, until: card.left - 5 };
    }
    if (more > 1 || !this.last) this.queuedBy = card.run;
    this.last = card;
    return this.risen && card.left > this.risen.until ? this.risen.text : "";
  }

  question() {
    const { card, hits, locked, settling } = this.desk;
    if (!card) return locked ? "Review is closed to you" : settling ? "No dispute is waiting" : "Nothing is left to review";
    if (hits) return "Search the whole file for the record's partner.";
    if (!card.lines.length) return "This record has no candidates. Search for its partner, or answer “no match”.";
    if (!card.one_file) return "Which candidate is the same as the record? Press its number.";
    if (card.lines.some((line) => line.group === 0)) return "Are the ticked records all the same as the top one? A number splits off or joins.";
    return "Is any of these the same as the top record? Tick it by its number.";
  }

  context() {
    const { card, settling } = this.desk;
    if (card?.changing) return "You are changing an earlier answer. It stands until you save another.";
    if (card?.audit && !settling) return "Audit case: the candidates are in no order. Find every partner, and search (/) before you answer that there is none.";
    if (card?.answers.some(({ about }) => Array.isArray(about))) return "Links are one to one, and these answers give one partner to several records.";
    return card?.reason && `Asked again, because ${card.reason}.`;
  }

  earlier(answers, page) {
    const items = answers.map(({ id, when, record, unsure, partners, note }) => {
      const said = unsure ? "Unsure" : partners > 1 ? `${partners} matches` : partners ? "Match" : "No match";
      const about = `${note ? `“${note}” ` : ""}${record.filter(Boolean).join(" · ").slice(0, 200)}`;
      const parts = [element("span", { class: "quiet" }, when), element("b", {}, said), element("span", {}, about)];
      return element("li", {}, element("button", { "data-do": "revisit", "data-on": id }, ...parts));
    });
    this.$("earlier").replaceChildren(...(items.length ? items : [element("li", {}, page ? "No older answers." : "No answers yet.")]));
  }

  problem(text, status) {
    const next = encodeURIComponent(location.pathname + location.search);
    const link = status === 401 && element("a", { href: `/sign-in?next=${next}` }, "Sign in again");
    if ((text || "") === this.shownProblem) return;
    this.shownProblem = text || "";
    this.fill("problem", [text && `${text} `, link].filter(Boolean));
    if (this.desk.card && this.records) this.draw();
  }

  fill(id, children) {
    this.$(id).replaceChildren(...children);
    this.$(id).hidden = !children.length;
  }
}
