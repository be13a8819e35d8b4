"""The report as one HTML file, with the charts of the Quality screen. It loads nothing from anywhere."""

from itertools import count
from pathlib import Path
from typing import Any

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from erl_core.charts import rates, readings, tables
from erl_core.charts.paragraph import method_paragraph
from erl_core.domain.errors import InputError
from erl_core.domain.tasks import DEDUPE, LINK
from erl_core.evaluation.verdicts import Targets, percent
from erl_core.intake.formats.writing import check_folder, write_whole

Report = dict[str, Any]
"""JSON, except that tables are DataFrames."""


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {path.name} must end with .html.")
    check_folder(path)


def write_report(report: Report, path: Path) -> None:
    page = render(report).encode()
    write_whole(path, lambda file: file.write(page))


def render(report: Report) -> str:
    numbers, task = count(), DEDUPE if report["one_file"] else LINK

    def drawn(chart: go.Figure) -> Markup:
        chart.update_layout(template="plotly_white", height=260, font={"size": 12, "color": "#222"})
        options = {"full_html": False, "include_plotlyjs": False, "config": {"staticPlot": True, "responsive": True}}
        return Markup(chart.to_html(div_id=f"chart-{next(numbers)}", **options))

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    pages.filters |= {"percent": percent, "number": "{:,}".format, "drawn": drawn}
    return pages.get_template("report.html").render(
        {"signed_off": None} | report,
        charts=rates,
        readings=readings,
        tables=tables,
        paragraph=method_paragraph(report, task),
        limits=Targets(**{target["rate"]: target["at_most"] for target in report["targets"]}),
        task=task,
        plotly=Markup(get_plotlyjs()),
    )
