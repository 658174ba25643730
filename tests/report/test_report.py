import json
import math
import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from marlow.evaluation.evaluator import Chart, Evaluation, Table
from marlow.report.cells import format_cell
from marlow.report.charts import draw
from marlow.report.comparison import merged_charts, side_by_side
from marlow.report.results import ModelResults, Prediction, RnaResults, RunResults, Seconds
from marlow.report.writing import write_report

AWKWARD = r"_<script>$\x$</svg>&amp;"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append((self.lasttag, data))


def results_with(text, folder):
    verdict = Evaluation(
        {text: np.float32(1.5), "undefined": math.nan},
        [Table(text, [text, "count"], [[text, np.int64(1200)]])],
        [Chart(text, [text], {text: [1.0]}), Chart("curve", [0, 1], {"y": [2, 3]}, kind="line")],
    )
    prediction = Prediction(3, Seconds(), {text: verdict})
    model = ModelResults(text, {}, 1, {text: 0.5}, {text: 2}, None, prediction)
    rna = RnaResults(text, text, 2, 2, 1.0, 2.0, [0.0, 1.0, 2.0], [1, 1], Seconds())
    models, outputs = [model, replace(model, name="second")], [Path(text)]
    return RunResults(text, text, "1", 0, 1, outputs, folder, outputs, {text: text}, models, [rna])


def test_users_text_stays_text_and_the_page_stands_alone(tmp_path):
    write_report(results_with("plain", tmp_path / "plain"))
    write_report(results_with(AWKWARD, tmp_path))
    page = Page(tmp_path / "report.html")
    assert page.tags == Page(tmp_path / "plain/report.html").tags
    assert page.tags.count("svg") == 3
    assert {("h1", AWKWARD), ("td", AWKWARD), ("td", "1,200")} <= set(page.texts)
    assert page.texts.count(("text", AWKWARD)) == 3  # A tick, and two legends.
    assert all(link.startswith(("#", "./")) for link in page.links)


def test_json_is_strict(tmp_path):
    write_report(results_with("x", tmp_path))
    report = json.loads((tmp_path / "report.json").read_text(), parse_constant=pytest.fail)
    metrics = report["models"][0]["prediction"]["evaluations"]["x"]["metrics"]
    assert metrics == {"x": 1.5, "undefined": None}


def test_charts_compare_models_only_where_x_agrees():
    def verdict(x, sn, sp):
        return Evaluation({}, charts=[Chart("Exons", x, {"Sn": [sn], "Sp": [sp]})])

    verdicts = {"a": verdict([1], 1, 2), "b": verdict([1], 3, 4), "c": verdict([2], 5, 6)}
    assert [(chart.title, chart.series) for chart in merged_charts(verdicts)] == [
        ("Exons: Sn", {"a": [1], "b": [3]}),
        ("Exons: Sp", {"a": [2], "b": [4]}),
        ("Exons: Sn", {"c": [5]}),
        ("Exons: Sp", {"c": [6]}),
    ]


def test_a_figure_that_a_model_lacks_is_a_dash():
    table = side_by_side("Weights", "Feature", {"a": {"x": 0.00123}, "b": {"y": -2.0, "x": 7}})
    cells = [list(map(format_cell, row)) for row in table.rows]
    assert cells == [["x", "0.0012", "7"], ["y", "-", "-2.00"]]


def test_each_model_keeps_its_own_points_in_a_merged_chart():
    def verdict(x):
        chart = Chart("R", [0.5], {"Genes": [1]}, kind="line", exact_x={"Genes": x}, diagonal=True)
        return Evaluation({}, charts=[chart])

    (chart,) = merged_charts({"a": verdict([0.4]), "b": verdict([0.6])})
    assert (chart.exact_x, chart.diagonal) == ({"a": [0.4], "b": [0.6]}, True)


def test_long_numbers_on_an_axis_have_room():
    svg = draw(Chart("Lengths", [200.0, 600.0, 16_500.0], {"count": [1, 2, 3]}, "bases", "count"))
    assert re.findall(r">(\d{4,})</text>", svg) == ["5000", "10000", "15000"]
