"""One head shared by several languages, against a head for each. Both hear every clip equally often.

Usage: python benchmarks/multilingual.py DIR OUT CODE... [--seeds 2] [--set SETTING=VALUE]...

DIR holds CODE-train.jsonl and CODE-test.jsonl for each language. Finished runs in OUT are reused.
Figures are greedy CER.
"""

import argparse
from pathlib import Path
from statistics import fmean

from common import print_header, print_row

import deepspeech

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("out", type=Path)
parser.add_argument("codes", nargs="+")
parser.add_argument("--seeds", type=int, default=2)
parser.add_argument("--set", action="append", default=[])
arguments = parser.parse_args()
codes = arguments.codes


def trained(name: str, seed: int, **data: object) -> Path:
    settings = ["experiment=fine_tune", "lm.build=false", f"trainer.seed={seed}", *arguments.set]
    return deepspeech.train(*settings, data={"cache": arguments.out / "cache", **data}, out=arguments.out / name).model


def report(title: str, models: list[Path]) -> None:
    tests = (arguments.folder / f"{code}-test.jsonl" for code in codes)
    rates = [100 * deepspeech.evaluate(x, model, lm=None, beam=1).cer for x, model in zip(tests, models, strict=True)]
    print_row(title, *(f"{rate:.1f}" for rate in (*rates, fmean(rates))))


print_header("CER, %", *codes, "Mean")
sources = {code: arguments.folder / f"{code}-train.jsonl" for code in codes}
for seed in range(arguments.seeds):
    shared = trained(f"shared-{seed}", seed, train=list(sources.values()), languages=codes)
    report(f"Shared, seed {seed}", [shared / code for code in codes])
    report(f"Apart, seed {seed}", [trained(f"{x}-{seed}", seed, train=sources[x], language=x) for x in codes])
