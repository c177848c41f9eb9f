"""Make .venv with the tested versions, then run the demo or the tests. Needs only Python 3.11 or later.

usage: python3 scripts/bootstrap.py demo|test [arguments for gxai demo or pytest]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TASKS = {"demo": (".", ["gxai", "demo"]), "test": (".[dev]", ["pytest"])}


def run(*arguments: str) -> None:
    if status := subprocess.run([PYTHON, "-m", *arguments], cwd=ROOT, check=False).returncode:
        sys.exit(status)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script runs before pip can check)
        sys.exit("gxai needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    package, command = TASKS[sys.argv[1]]
    if not PYTHON.exists():
        print("Installing into .venv. The first time takes a few minutes.", file=sys.stderr)
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install = ["pip", "install", "--quiet", "--disable-pip-version-check", "--constraint", "constraints.txt"]
    run(*install, "torch==2.13.0")
    # In the default mode, Python started beside a clone called gxai imports that folder instead of the package.
    run(*install, "--editable", package, "--config-settings", "editable_mode=compat")
    run(*command, *sys.argv[2:])


if __name__ == "__main__":
    main()
