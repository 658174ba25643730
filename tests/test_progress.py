import logging

from marlow import progress


def test_without_bars_progress_is_logged(caplog, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LOGS", 0)
    with caplog.at_level(logging.INFO), progress.progress("Folding", total=4) as advance:
        advance()
        advance(2)
    assert caplog.messages == ["Folding", "Folding: 25%", "Folding: 75%"]


def test_bars_nest_and_show_descriptions_as_text(capsys, caplog, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    with (
        caplog.at_level(logging.INFO),
        progress.showing_bars(),
        progress.progress("Outer [/bold]"),
        progress.progress("Inner", total=2) as advance,
    ):
        advance()
    shown = capsys.readouterr()
    assert "Outer [/bold]" in shown.err and "Inner" in shown.err
    assert not shown.out and not caplog.messages
