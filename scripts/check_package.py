"""Check the wheel's contents, install gxai from the repository's git URL, and run the demo outside the checkout.

The dependencies are those of the running Python.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parents[1]


def python(*arguments: object, **options) -> str:
    return subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, text=True, stdout=subprocess.PIPE, **options
    ).stdout


def check_contents(wheel: Path) -> None:
    names = ZipFile(wheel).namelist()
    if strangers := [name for name in names if not name.startswith(("gxai/", "gxai-"))]:
        sys.exit(f"The wheel holds more than gxai: {strangers}")
    if "gxai/py.typed" not in names or not any(name.endswith("/LICENSE") for name in names):
        sys.exit("The wheel lacks py.typed or the licence.")


def check_demo(source: object, folder: Path) -> None:
    python("-m", "pip", "install", "--quiet", "--no-deps", "--target", folder / "site", source)
    outside = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(folder / "site")}}
    if str(folder / "site") not in python("-c", "import gxai; print(gxai.__file__)", **outside):
        sys.exit("The demo would run from the checkout, not from what was installed.")
    python(folder / "site" / "bin" / "gxai", "demo", "--out", "demo", **outside)
    print(f"{source}: the demo wrote a report of {(folder / 'demo' / 'report.html').stat().st_size:,} bytes.")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        python("-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
        (wheel,) = folder.glob("*.whl")
        check_contents(wheel)
        check_demo(f"git+{ROOT.as_uri()}" if (ROOT / ".git").exists() else wheel, folder)


if __name__ == "__main__":
    main()
