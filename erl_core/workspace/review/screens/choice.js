// What the user has chosen on a card, and that choice in words. It knows nothing of the page.
//
// A unit is what one number stands for: a candidate or, on a card of groups, a whole cluster. Each record of the top
// record's own cluster is a unit by itself, so that its number splits it off.

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const sizeOf = (lines) => lines.reduce((sum, line) => sum + 1 + line.hidden, 0);

class Choice {
  constructor(card) {
    Object.assign(this, { card, ticked: new Set(card.ticked), apart: new Set() });
    // An earlier answer of one partner gives way to the next number, as on a fresh card.
    this.replaceable = !card.one_file && card.changing && card.ticked.length === 1;
  }

  get units() {
    const groups = new Map();
    for (const line of this.card.lines) {
      const key = this.card.grouped ? line.group : line.row;
      groups.set(key, [...(groups.get(key) ?? []), line]);
    }
    return [...groups.values()].flatMap((lines) => {
      const alone = lines.filter((line) => line.group === 0 || this.apart.has(line.row));
      return [lines.filter((line) => !alone.includes(line)), ...alone.map((line) => [line])].filter((unit) => unit.length);
    });
  }

  get lines() { return this.units.flat(); }
  get ticking() { return this.card.one_file || this.several || (this.ticked.size > 0 && !this.replaceable); }
  has({ row }) { return this.ticked.has(row); }
  unitOf(row) { return this.units.find((unit) => unit.some((line) => line.row === row)); }

  toggle(row, on = !this.ticked.has(row)) {
    for (const line of this.unitOf(row)) this.ticked[on ? "add" : "delete"](line.row);
    this.replaceable = false;
  }

  // Whether a record could stand alone, and would not without being set apart.
  maySetApart(line) {
    const others = this.card.lines.filter((one) => one.group === line.group && one !== line && !this.apart.has(one.row));
    const together = line.group ? others.length : !this.has(line) && others.some((one) => !this.has(one));
    return this.card.grouped && !line.hidden && Boolean(together || this.apart.has(line.row));
  }

  setApart(line) {
    const mate = this.card.lines.find((one) => one.group === line.group && !this.apart.has(one.row));
    if (!this.apart.delete(line.row)) {
      this.apart.add(line.row);
      this.ticked.delete(line.row);
    } else if (line.group) this.toggle(line.row, Boolean(mate) && this.has(mate));
  }

  // Such as "1, 3".
  numbers(wanted = (line) => this.has(line)) {
    return this.units.flatMap((unit, n) => (unit.some(wanted) ? n + 1 : [])).join(", ");
  }

  tag(line, first) {
    if (!this.card.grouped) return line.found ? "found" : "";
    const more = line.hidden ? `and ${line.hidden} more` : "";
    if (line.group === 0) return [this.has(line) ? "in cluster" : "split off", more].filter(Boolean).join(", ");
    const size = sizeOf(this.unitOf(line.row));
    return first ? (this.has(line) ? `joins${size > 1 ? `: all ${size}` : ""}` : size > 1 ? `cluster of ${size}` : "single") : more;
  }

  // The label of the button that saves.
  get action() {
    const { card, ticked } = this;
    if (!card.grouped) return ticked.size ? `Match with ${this.numbers()}` : card.one_file ? "Confirm: no duplicate" : "";
    const split = this.numbers((line) => !this.has(line) && (line.group === 0 || this.apart.has(line.row)));
    const joined = this.numbers((line) => line.group !== 0 && this.has(line));
    const changes = [split && `split off ${split}`, joined && `join ${joined}`].filter(Boolean).join("; ");
    return changes ? changes[0].toUpperCase() + changes.slice(1) : ticked.size ? "Confirm cluster" : "Confirm: no duplicate";
  }

  // The clusters that saving would make, of the record and of each group that is split.
  get outcome() {
    const { lines } = this.card;
    const size = 1 + sizeOf(lines.filter((line) => this.has(line)));
    const parts = [size > 1 ? `The record and ${this.numbers()}: one cluster of ${size}` : "The record: alone"];
    for (const group of new Set(lines.map((line) => line.group))) {
      const members = lines.filter((line) => line.group === group);
      if (group && !members.some(({ row }) => this.apart.has(row))) continue;
      const left = members.filter((line) => !this.has(line));
      const alone = left.filter(({ row }) => this.apart.has(row));
      for (const part of [left.filter((line) => !alone.includes(line)), ...alone.map((line) => [line])]) {
        const numbers = this.numbers((line) => part.includes(line));
        if (numbers) parts.push(`${numbers}: ${sizeOf(part) > 1 ? `another cluster, of ${sizeOf(part)}` : "alone"}`);
      }
    }
    return parts;
  }

  // What an answer in a dispute said, by the numbers on this card.
  opinion({ about, unsure, chosen, rejected, note }) {
    const name = (rows) => [rows.includes(this.card.row) && this.card.one_file && "the record", this.numbers(({ row }) => rows.includes(row))].filter(Boolean).join(", ");
    const [same, different] = [name(chosen), name(rejected)];
    const said = unsure
      ? `unsure${same && `, perhaps ${same}`}`
      : [same && `match with ${same}`, different && `no match with ${different}`].filter(Boolean).join("; ") || "no match";
    const subject = about === null ? "" : Array.isArray(about) ? `another record (${about.filter(Boolean).join(" · ").slice(0, 200)})` : name([about]);
    return `${subject && `, on ${subject}`}: ${said}${note && ` — “${note}”`}`;
  }
}
