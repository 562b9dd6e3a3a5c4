import json
import sys

import pytest
from rig import PERFORMANCE, eventually, sound
from support import run

from timbrel.errors import DataError, TimbrelWarning
from timbrel.outputs.commands import CommandOutput
from timbrel.outputs.quota import Quota
from timbrel.outputs.rules import Rule


def python(code):
    return (sys.executable, "-c", code)


def test_commands_run_only_when_asked_and_keep_out_of_the_results(model_path, tmp_path):
    command = python("import os; print('ran', os.environ['TIMBREL_LABEL'])")
    (tmp_path / "map.toml").write_text(f"[violin]\nrun = {json.dumps(command)}")
    listen = "listen", model_path, "--input", PERFORMANCE, "--map", tmp_path / "map.toml"
    unasked, asked = run(*listen), run(*listen, "--run")
    assert "without --run" in unasked.stderr and "ran" not in unasked.stderr
    assert "ran violin" in asked.stderr and asked.stdout == unasked.stdout


def test_a_label_reaches_a_command_as_text_and_no_password_does(capfd, monkeypatch):
    monkeypatch.setenv("TIMBREL_INPUT_PASSWORD", "hunter2")
    label, code = (
        "$(touch x); `y`",
        "import os; print(*(v for k, v in os.environ.items() if 'TIMBREL' in k))",
    )
    output = CommandOutput({label: Rule(run=python(code))})
    output.send(sound(label)[0])
    printed = eventually(lambda: capfd.readouterr().err)
    assert label in printed and "0.75" in printed and "hunter2" not in printed


def test_a_slow_command_does_not_pile_up_and_a_failure_is_said_once(tmp_path, recwarn):
    log, gate = tmp_path / "log", tmp_path / "gate"
    code = f"import os; open({str(log)!r}, 'a').write('x')\n"
    code += f"while not os.path.exists({str(gate)!r}): pass\nexit(3)"
    output = CommandOutput({"clap": Rule(run=python(code))})
    for number in range(50):
        output.send(sound("clap", number)[0])
    gate.touch()
    eventually(lambda: output.check() or len(recwarn) == 2)
    assert log.read_text() == "x" and all(w.category is TimbrelWarning for w in recwarn)
    assert ["still running" in str(recwarn[0].message), "status 3" in str(recwarn[1].message)] == [
        True
    ] * 2


def test_a_missing_program_is_refused_at_the_start():
    with pytest.raises(DataError, match="no program 'no-such-thing'"):
        CommandOutput({"clap": Rule(run=("no-such-thing",))})


def test_a_size_limit_removes_only_the_oldest_of_what_it_wrote(tmp_path):
    (tmp_path / "clap").mkdir()
    (tmp_path / "clap/mine.wav").write_bytes(bytes(5000))
    for number in range(20):
        if number % 5 == 0:
            quota = Quota(tmp_path, 350)
        (path := tmp_path / f"clap/{number}.wav").write_bytes(bytes(100))
        quota.add(path)
        if number == 7:
            path.write_bytes(b"trimmed by hand")
    assert {path.stem for path in tmp_path.glob("clap/*")} == {"mine", "7", "17", "18", "19"}
