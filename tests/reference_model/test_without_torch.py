import subprocess
import sys

from tests.footage import DEMO

PROGRAM = """
import sys
sys.modules["torch"] = None
from tfgeval.cli.main import main
for arguments in sys.argv[1:]:
    try:
        main(arguments.split("|"))
    except SystemExit as end:
        print("status", end.code)
"""


def test_without_torch_help_works_and_each_command_names_the_extra(tmp_path):
    commands = [
        "avist|--help",
        f"avist|prepare|{DEMO / 'reference'}|-o|data",
        "avist|train|data|-o|model",
        "avist|render|model|-o|run",
        "talk3d|train|data|-o|model",
        "talk3d|render|model|-o|run",
        "cclcap|train|data|-o|model|--source|voice",
        "cclcap|render|model|-o|run",
        f"experiment|run|ablation|--data|{DEMO / 'reference'}|-o|out",
    ]
    done = subprocess.run([sys.executable, "-c", PROGRAM, *commands], cwd=tmp_path, capture_output=True)
    assert done.stdout.split()[-18:] == (b"status 0" + 8 * b" status 2").split()
    assert done.stderr.count(b".[avist]") == 8
    assert not any(tmp_path.iterdir())
