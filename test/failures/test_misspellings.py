import sys

import pytest

from girsdf_ros.cli import main


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("evalute demo", "Did you mean 'evaluate'?"),
        ("evaluate demo --modle hitscan", "--model"),
        ("evaluate dmeo", "Did you mean demo?"),
        ("evaluate demo --model gazeemd-rock", "Did you mean gazeemd-roc?"),
        ("evaluate demo --fusion lsmt", "Did you mean lstm?"),
        ("evaluate demo --split subjects", "Did you mean subject?"),
        ("evaluate demo --look-ms 5000", "from 20 to 2000"),
        ("run demo --out a.csv --device cdua", "Did you mean cuda?"),
        ("run demo --out a.csv --set fusion.comit_s=3", "Did you mean fusion.commit_s?"),
        ("run demo --out a.csv --set fusion.commit_s=0", "from 0.3 to 30 s"),
        ("run demo --out a.csv --model gazemd", "Did you mean gazeemd?"),
        ("run demo --out a.csv --fusion hm", "Did you mean hmm?"),
        ("run demo --out a.csv --detector detr-r5", "Did you mean detr-r50?"),
        ("run demo --out a.csv --model ~nobody-at-all", "names no file"),
        ("run ~nobody-at-all --out a.csv", "does not exist"),
        ("train demo --out a.onnx --network LSTM", "Did you mean lstm?"),
        ("train demo --out a.onnx --threads 0", "or equal to 1. See"),
        ("simulate --out a --subjects 500", "or equal to 100. See"),
    ],
)
def test_a_slip_ends_in_one_line_with_the_nearest_name_or_the_range(
    tmp_path, monkeypatch, line, hint
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["girsdf", *line.split()])
    # Its handlers would outlast the test.
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit) as ending:
        main.main()
    (said,) = ending.value.code.splitlines()
    assert hint in said
    assert not list(tmp_path.iterdir())
