import fcntl
import sys
from pathlib import Path

import numpy as np
import pytest

import marlow
from marlow.api import MarlowError, RnaTool
from marlow.plugin.registry import create

PAIR = np.array([[[0, 1, 2, 3, 5, 4], [0, 2, 2, 3, 1, 0]]], np.uint8)


def stand_in(code, *arguments, **options):
    command = [sys.executable, "-S", "-c", f"import os, sys\n{code}", *map(str, arguments)]
    return create(RnaTool, "external", command=command, **{"pattern": r"^s=(\S+)", **options})


@pytest.mark.parametrize("file_format", ["clustal", "fasta", "maf", "stockholm"])
@pytest.mark.parametrize("as_file", [False, True])
def test_the_program_gets_the_alignment(tmp_path, file_format, as_file):
    from Bio import AlignIO

    source = "open(sys.argv[2][5:])" if as_file else "sys.stdin"
    code = f"open(sys.argv[1], 'w').write({source}.read()); print('hello\\ns=-1.5e1\\ns=2')"
    arguments = [tmp_path / "copy", "--in={alignment}"][: 1 + as_file]
    assert stand_in(code, *arguments, format=file_format).score(PAIR, [0]).tolist() == [-15]
    rows = AlignIO.read(tmp_path / "copy", file_format)
    assert [str(row.seq) for row in rows] == ["ACGU-N", "AGGUCA"]


def test_arguments_stay_text_and_the_file_is_removed(tmp_path):
    words, copy = ["$HOME; echo *", "`date` {x}"], tmp_path / "copy"
    code = "open(sys.argv[1], 'w').write('\\n'.join(sys.argv[2:])); print('s=3')"
    assert stand_in(code, copy, *words, "{alignment}", negate=True).score(PAIR, [0]) == [-3]
    *received, path = copy.read_text().splitlines()
    assert received == words
    assert not Path(path).parent.exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sys.exit('too short')", "exited with status 1; it printed 'too short'"),
        ("os.kill(os.getpid(), 9)", "died of signal 9"),
        ("os.write(1, b'caf\\xe9')", "printed no match .* but 'caf"),
        ("print('s=high')", "no number: 'high'"),
    ],
)
def test_a_failure_is_named_and_leaves_no_table(tmp_path, code, message):
    (tmp_path / "in.maf").write_text("a\ns a.1 0 4 + 4 ACGT\ns b.1 0 4 + 4 ACGT\n")
    with pytest.raises(MarlowError, match=message):
        marlow.score_rna(tmp_path / "in.maf", tmp_path / "out.tsv", tool=stand_in(code))
    assert not (tmp_path / "out.tsv").exists()


@pytest.mark.parametrize("hangs", [True, False])
def test_no_child_outlives_the_program(tmp_path, hangs):
    lock = tmp_path / "lock"
    code = f"""import fcntl, time
lock = open(sys.argv[1], 'w')
fcntl.flock(lock, fcntl.LOCK_EX)
if not os.fork():
    time.sleep(20)
    lock.write('survived')
    lock.close()
time.sleep({20 * hangs})
print('s=1')"""
    if hangs:
        with pytest.raises(MarlowError, match="timeout of 2 s"):
            stand_in(code, lock, timeout=2).score(PAIR, [0])
    else:
        assert stand_in(code, lock).score(PAIR, [0]) == [1]
    with lock.open() as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)  # Free only once the child has gone.
        assert stream.read() == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pattern": "("}, "not a regular expression"),
        ({"pattern": "score"}, "needs one group"),
        ({"command": "RNAz -d"}, "command"),
        ({"command": [""]}, "program's name"),
        ({"timeout": 0}, "timeout"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(MarlowError, match=message):
        create(RnaTool, "rnaz-program", **options)


def test_the_rnaz_preset(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    tool = create(RnaTool, "rnaz-program")
    with pytest.raises(MarlowError, match="'RNAz' could not be started"):
        tool.score(PAIR, [0])
    (tmp_path / "RNAz").write_text(
        f"#!{sys.executable}\nimport sys\n"
        "assert sys.argv[1:] == ['-d', '-n'] and input().startswith('CLUSTAL')\n"
        "print(' Mean z-score: 1.00\\n SVM decision value:  -0.25\\n Prediction: OTHER')\n"
    )
    (tmp_path / "RNAz").chmod(0o700)
    assert tool.score(PAIR, [0]).tolist() == [-0.25]
