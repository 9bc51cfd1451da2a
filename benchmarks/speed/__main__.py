"""Measure each row beside its peer, on the same cores, and print the table.

Results are appended to a file, and the table shows the latest of every row in it, so rows can be
run one at a time. Pinning to cores needs Linux. The peers come with the `bench` extra.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import arrests, commands, fits, table, training, triage_peers
from benchmarks.speed.bench import Bench

ROWS = {**training.ROWS, **fits.ROWS, **triage_peers.ROWS, **arrests.ROWS, **commands.ROWS}


def parse():
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"default: all of {', '.join(ROWS)}")
    add("--scale", type=float, default=1.0, help="shrink the sizes, for a smoke run")
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    add("--peer-python", default=sys.executable, help="an interpreter with the rows' peers")
    add("--earlier", type=Path, help="the `resus` command of release 0.2.0, installed elsewhere")
    add("--results", type=Path, default=Path("build/speed.jsonl"), help="default: %(default)s")
    add("--keep", type=Path, help="keep generated data and fitted runs in this folder, to reuse")
    add("--data", type=Path, default=os.environ.get("RESUS_DATA"), help="default: $RESUS_DATA")
    add("--show", action="store_true", help="print the table without measuring")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"no row is named {', '.join(unknown)}. Choose from {', '.join(ROWS)}")
    if not 0 < arguments.scale <= 1:
        parser.error("--scale must be above 0, and at most 1")
    return arguments


def main():
    arguments = parse()
    setting = table.setting(arguments.scale, arguments.clock)
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        bench = Bench(
            folder, arguments.scale, arguments.clock, arguments.peer_python, arguments.data,
            arguments.earlier,
        )  # fmt: skip
        for row in [] if arguments.show else arguments.rows or ROWS:
            print(f"{row} ...", file=sys.stderr)
            try:
                table.append(arguments.results, setting, row, list(ROWS[row](bench)))
            except subprocess.CalledProcessError as error:
                print(error, error.stderr, sep="\n", file=sys.stderr)
                failed.append(row)
    print(table.markdown(arguments.results, setting, list(ROWS)))
    if failed:
        raise SystemExit(f"These rows failed, and were not updated: {', '.join(failed)}")


if __name__ == "__main__":
    main()
