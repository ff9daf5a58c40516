"""The guards, tried on files, processes and loopback servers that these tests make."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from research.tools.sandbox import grants, jobs
from research.tools.sandbox.folders import scratch_folder
from research.tools.sandbox.jobs import sandbox_available, stoppable
from research.tools.sandbox.python import Script
from research.tools.tables.loading import Loaded

pytestmark = pytest.mark.skipif(not sandbox_available(), reason="this system has no sandbox")


def script(code, files=None, seconds=60, confined=True, private=()):
    return Script(code, files or {}, Loaded(), seconds, confined, private)


def run(code, **options):
    with scratch_folder() as folder:
        return script(code, **options).run(folder, threading.Event())


def allowed(attempts, **options):
    """The attempts that raised nothing."""
    code = f"""
import os, resource, socket, subprocess, threading
for attempt in {attempts!r}:
    try:
        exec(attempt)
        print(attempt)
    except (OSError, RuntimeError, ValueError):
        pass
"""
    done = run(code, **options)
    assert not done.error
    return done.output.splitlines()


@pytest.fixture
def bystander():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE, env={"KEY": "made-up"}) as process:
        yield process
        process.kill()


def test_nothing_outside_can_be_reached(tmp_path, bystander):
    (secret := tmp_path / "secret").write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        attempts = [
            f"open('{secret}').read()",
            f"os.listdir('{tmp_path}')",
            f"open('{tmp_path}/new', 'w')",
            f"os.link('{secret}', 'hard')",
            f"os.symlink('{secret}', 'soft')",
            f"open('/proc/{bystander.pid}/environ').read()",
            f"os.kill({bystander.pid}, 0)",
            f"socket.create_connection({server.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {server.getsockname()})",
            f"subprocess.run(['{sys.executable}', '-c', ''])",
            "threading.Thread().start()",
            "resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))",
            "os.mkfifo('pipe')",
            f"os.close(os.open('{secret}', os.O_RDONLY | os.O_TRUNC))",
            f"os.truncate('{secret}', 0)",
            f"os.unlink('{secret}')",
        ]
        mode, own = secret.stat().st_mode, [f"os.chmod('{secret}', 0)", "open('own.txt', 'w').write('x')"]
        assert allowed(attempts + own) == own
        assert (secret.read_text(), secret.stat().st_mode) == ("private", mode)
        assert allowed(attempts, confined=False) == attempts  # so each refusal was the sandbox's doing


def test_the_environment_is_not_passed_on(monkeypatch):
    monkeypatch.setenv("SOME_KEY", "made-up")
    output = run("import os; dict(os.environ)").output
    assert "MPLBACKEND" in output and "made-up" not in output


def test_private_files_among_pythons_own_stay_hidden(tmp_path, monkeypatch):
    (tmp_path / "app" / "data").mkdir(parents=True)
    paths = [tmp_path / name for name in ("library.py", "app/code.py", "app/.env", "app/data/settings.json")]
    for path in paths:
        path.write_text("x")
    (tmp_path / "link").symlink_to(tmp_path / "app" / "data")
    monkeypatch.chdir(tmp_path / "app")
    monkeypatch.setattr(grants, "SYSTEM", (*grants.SYSTEM, str(tmp_path)))
    attempts = [f"open('{path}').read()" for path in (*paths, tmp_path / "link" / "settings.json")]
    assert allowed(attempts, private=[tmp_path / "app" / "data"]) == attempts[:2]


def test_code_is_not_run_when_confinement_fails(tmp_path, monkeypatch):
    (tmp_path / "pyseccomp.py").write_text("raise RuntimeError('Unable to find libseccomp')")
    run("1")  # the fonts are listed before the library goes missing
    monkeypatch.syspath_prepend(tmp_path)
    assert run(f"open('{tmp_path}/ran', 'w')").error
    assert not (tmp_path / "ran").exists()
    assert jobs._lasting_fault.__wrapped__() == "Unable to find libseccomp"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("bytearray(3 * 2**30)", "memory limit"),
        ("while True: print('x' * 9999)", "printed more"),
        ("for n in range(20): open(f'{n}', 'wb').write(bytes(2**20))", "disk limit"),
        ("for n in range(3000): open(f'{n}', 'w').close()", "disk limit"),
        (
            "import tempfile, time\nkept = [tempfile.TemporaryFile() for _ in range(20)]\n"
            "for file in kept: file.write(bytes(2**20))\ntime.sleep(30)",
            "disk limit",
        ),
        ("import os\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep')", "disk limit"),
    ],
)
def test_limits(code, cause, monkeypatch, tmp_path):
    monkeypatch.setattr(jobs, "DISK_MB", 10)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    done = run(code)
    assert cause in done.error and not done.files
    assert not list(tmp_path.iterdir())


def test_the_time_limit():
    assert "did not finish" in run("while True: pass", seconds=0.3).error


async def test_cancelling_ends_the_process_and_removes_its_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    code = "import os\nopen('part', 'w').write(str(os.getpid()))\nos.rename('part', 'pid')\nwhile True: pass"
    task = asyncio.create_task(stoppable(script(code).run))
    while not (found := list(tmp_path.glob("*/job/workspace/pid"))):
        assert not task.done()
        await asyncio.sleep(0.02)
    pid = int(found[0].read_text())
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    assert not list(tmp_path.iterdir())


def test_links_are_not_collected_even_without_the_sandbox(tmp_path):
    (secret := tmp_path / "secret").write_text("private")
    code = f"import os; os.symlink('{secret}', 'a'); os.link('{secret}', 'b'); os.symlink('{tmp_path}', 'c')"
    assert run(f"{code}; open('d', 'w').write('x')", confined=False).files == {"d": b"x"}


def test_the_libraries_work_inside():
    code = """
import shutil
import matplotlib.pyplot as plt
frame = pd.read_csv("in/a.csv")
frame.to_excel("a.xlsx", index=False)
shutil.copy2("in/a.csv", "b.csv")
print(np.linalg.det(np.eye(2)), pd.Timestamp("2024-01-01", tz="Europe/Oslo").year)
frame.plot.bar(x="name")
plt.show()
plt.plot([2, 1])
plt.show()
plt.close()
plt.figure().gca().plot([1, 2])
plt.savefig("own.png")
plt.figure().gca().plot([3, 4])
pd.read_excel("a.xlsx").groupby("name").amount.sum()
"""
    done = run(code, files={"in/a.csv": b"name,amount\nx,0.1\nx,0.2\ny,\n"})
    assert (done.error, done.output) == ("", "1.0 2024\n")
    assert (done.table.columns, done.table.rows) == (["name", "amount"], [["x", "0.3"], ["y", "0"]])
    assert list(done.files) == ["a.xlsx", "b.csv", "own.png"]
    assert [chart[:4] for chart in done.charts] == [b"\x89PNG"] * 3


def test_an_error_names_its_line():
    done = run("print('before')\nx = 1 / 0")
    assert (done.output, done.error) == ("before\n", "Line 2, x = 1 / 0: ZeroDivisionError: division by zero")
    assert str(Path(jobs.__file__).parent) not in run("def").error


def test_a_trial_that_times_out_is_made_again(monkeypatch):
    jobs._lasting_fault.cache_clear()
    with monkeypatch.context() as busy:
        busy.setattr(jobs, "TRIAL_SECONDS", -1)
        assert "too long" in jobs.sandbox_fault()
    assert sandbox_available()


def test_a_table_keeps_years_as_labels_and_says_when_columns_are_left_out():
    done = run("pd.DataFrame([range(60), range(1, 61)], index=[2021, 2022])")
    assert [row[:2] for row in done.table.rows] == [["2021", "0"], ["2022", "1"]]
    assert done.output == "Only the first 50 of 60 columns are shown.\n"
