"""`python -m gxai` is the `gxai` command."""

from gxai.cli.main import main

if __name__ == "__main__":
    main(prog_name="gxai")
