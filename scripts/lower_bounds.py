"""Run the tests with the oldest release of each dependency that pyproject.toml accepts.

usage: python3 scripts/lower_bounds.py FOLDER [arguments for pytest]

The environment is made in FOLDER. Use Python 3.11, which the oldest releases have wheels for.
"""

import subprocess
import sys
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def oldest_releases() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    requirements = project["dependencies"] + extras["captum"] + extras["cluster"]
    return [requirement.replace(">=", "==") for requirement in requirements]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1]).resolve()
    venv.create(folder, with_pip=True)
    install = ["pip", "install", "--no-compile", *oldest_releases(), "--editable", ".[dev]"]
    for command in (install, ["pytest", *sys.argv[2:]]):
        if status := subprocess.run([folder / "bin/python", "-m", *command], cwd=ROOT).returncode:
            sys.exit(status)


if __name__ == "__main__":
    main()
