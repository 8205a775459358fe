"""`python -m stabrbm`."""

from stabrbm.cli.main import main

if __name__ == "__main__":
    main(prog_name="stabrbm")
