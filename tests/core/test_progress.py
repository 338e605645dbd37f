import io

import pytest

from roomgaze.core.progress import progress


@pytest.mark.parametrize(
    ("terminal", "delay_s", "shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_only_a_long_job_on_a_terminal_shows_a_bar(monkeypatch, capsys, terminal, delay_s, shown):
    stderr = io.StringIO()
    stderr.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stderr)
    assert list(progress(iter("abc"), "letters", 3, delay=delay_s)) == ["a", "b", "c"]
    assert ("letters:" in stderr.getvalue()) == shown
    assert capsys.readouterr().out == ""
