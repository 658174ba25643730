import os
import threading

import pytest

from marlow.formats.files import write_text


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(KeyError), write_text(path) as stream:
        stream.write("new")
        raise KeyError
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_link_stays_a_link(tmp_path):
    (link := tmp_path / "link.txt").symlink_to(tmp_path / "real.txt")
    with write_text(link) as stream:
        stream.write("new")
    assert link.is_symlink()
    assert (tmp_path / "real.txt").read_text() == "new"


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    with write_text(pipe) as stream:
        stream.write("new")
    reader.join(10)
    assert received == ["new"]
    assert pipe.is_fifo()
