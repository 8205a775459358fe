"""The `stabrbm` program, also run as `python -m stabrbm`."""

import gc

from stabrbm.cli.main import main


def run() -> None:
    # Loading numba makes a great many objects that live to the end. Sweeping them is a fifth of a short run.
    gc.set_threshold(200_000)
    try:
        main(prog_name="stabrbm")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
