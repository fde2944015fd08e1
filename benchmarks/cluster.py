"""`transcribe` on local Dask workers, beside as many threads in one process.

Usage: python benchmarks/cluster.py FOLDER [--workers 2] [OPTION of transcribe]...
"""

import argparse

from common import describe_machine, measured, print_header, print_row
from distributed import LocalCluster


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--workers", type=int, default=2)
    arguments, options = parser.parse_known_args()
    command, count = ["transcribe", arguments.folder, *options], arguments.workers
    describe_machine("distributed")
    print_header("Run", "Threads, s", "Workers, s", "Share of the threads' speed", "Same text")
    with LocalCluster(n_workers=count, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for title in ("The workers' first", "A later one"):
            alone, _, expected = measured(*command, cores=count)
            spread, _, text = measured(*command, "--cluster", cluster.scheduler_address, cores=count)
            print_row(title, f"{alone:.1f}", f"{spread:.1f}", f"{alone / spread:.0%}", text == expected)


if __name__ == "__main__":
    main()
