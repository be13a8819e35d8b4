"""The method in a paragraph for a paper, from the facts of a report. It is plain text."""

from typing import Any

from erl_core.domain.catalogue import DEFAULT
from erl_core.domain.tasks import Task
from erl_core.domain.wording import listed
from erl_core.evaluation.audit.estimator import Interval
from erl_core.evaluation.verdicts import described, percent

_RESOLVED = {
    "best": "Each record was linked to its most probable candidate, if that had a probability of at least {}.",
    "one-to-one": "Links were assigned one to one, among the pairs with a probability of at least {}.",
    "all-partners": "Each record was linked to every candidate with a probability of at least {}.",
    "clusters": "Records were clustered by average linkage, with a threshold of {}.",
}


def method_paragraph(report: dict[str, Any], task: Task) -> str:
    method, links, flow = report["method"], report["links"], report["flow"]
    sizes, software = [f"{file['records']:,}" for file in report["inputs"]], report["repeat"]["software"]
    if method["sources"]:
        what = f"linked {sizes[0]} records from {method['sources']} sources"
    else:
        what = f"deduplicated {sizes[0]} records" if task.clusters else "linked {} records to {} others".format(*sizes)
    scorer = f"the method “{method['name']}”"
    if method["name"] == DEFAULT:
        scorer = "a pretrained model whose field weights were re-estimated on these records"
    learned = method["labels_learned_from"]
    sentences = [
        f"We {what} with erlink {software['erlink']}, comparing {listed([one['name'] for one in method['fields']])}.",
        f"Blocking left {flow['candidate_pairs']:,} candidate pairs, which were scored by {scorer}.",
        f"The model learnt from labels on {learned:,} of the records." if learned else "It learnt from no labels.",
        _RESOLVED[method["resolve"]].format(f"{method['threshold']:.3g}"),
    ]
    if method["rules"]:
        sentences.append(f"Deterministic rules ({method['rules']}) took precedence over the scores.")
    if by_label := links["decided_by"].get("clerk", 0) + flow["unlinked"]["clerk"]:
        sentences.append(f"Labels decided {by_label:,} of the records.")
    found = f"In all, {links['linked']:,} records ({percent(links['link_rate'])})"
    if task.clusters:
        sentences.append(f"{found} were joined to another, which left {links['clusters']:,} distinct ones.")
    else:
        sentences.append(f"{found} were linked.")
    return " ".join([*sentences, _errors(report, task)])


def _errors(report: dict[str, Any], task: Task) -> str:
    row = report["rates"].iloc[0]
    rates = " and ".join(
        f"{described(Interval(row[rate], row[f'{rate}_low'], row[f'{rate}_high']))} for {name.lower()}"
        for rate, name in task.errors.items()
        if row[rate] >= 0
    )
    if report["source"] == "model" or not rates:
        opinion = f" The model's own estimate, which cannot see matches lost in blocking, was {rates}."
        return f"Error rates were not measured.{opinion if rates else ''}"
    if report["source"] == "audit":
        sample = f"a stratified random sample of {report['audit']['answered']:,} records, reviewed blind"
        return f"In {sample}, the error rates (95% intervals) were {rates}."
    return f"Against a reference set of {report['truth']['pairs']:,} true pairs, the error rates were {rates}."
