import sys
from pathlib import Path

import pytest

from marlow.cli import main
from marlow.errors import MarlowError
from marlow.formats.annotation.reading import read_genes


@pytest.fixture
def marlow(tmp_path, monkeypatch, capsys, small_model):
    """Runs a command line in a folder that holds `m.marlow`, and gives all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    small_model.save("m.marlow")

    def marlow(line):
        monkeypatch.setattr(sys, "argv", ["marlow", *line.split()])
        before = set(tmp_path.iterdir())
        with pytest.raises(SystemExit) as stopped:
            main()
        if isinstance(stopped.value.code, str):
            assert set(tmp_path.iterdir()) == before, "a refusal leaves no output"
            raise MarlowError(stopped.value.code)
        assert stopped.value.code in (0, 3)
        return "".join(capsys.readouterr())

    return marlow


@pytest.fixture
def predict(marlow):
    """The genes that the command predicts in these bytes of FASTA."""

    def predict(fasta, options="-m m.marlow"):
        Path("in.fa").write_bytes(fasta)
        marlow(f"predict in.fa -o out.gff3 --threads 1 {options}")
        return read_genes("out.gff3")

    return predict
