// A question's pair, drawn as on the review card, and under it the pairs that are like it.

export default function ({ data, parentElement }) {
  const area = element("section", { class: "question", "aria-label": "The two records" });
  parentElement.querySelector(".question")?.remove();
  parentElement.append(area);
  data.pairs.forEach(([record, cells], n) => {
    if (n === 1) area.append(element("p", { class: "quiet" }, "Like it"));
    const host = element("div", { class: n ? "pair alike" : "pair", tabindex: 0 });
    area.append(host);
    const head = element("div", {}, element("span", { class: "tag" }, "Other"));
    new Records(host, { fields: data.fields, record }, [{ cells }], [head], { unfolded: true, searching: false }).compareWith(0);
  });
}
