"""Models alone, with jitter, and as ensembles, on one core.

Usage: python benchmarks/ensembles.py DATA SYSTEM...

A SYSTEM is models joined by +, of which "jitter" may be one: english, english+jitter or english-large+english.
"""

import sys

from common import describe_machine, print_header, print_row

import deepspeech

describe_machine("onnxruntime")
print_header("System", "WER, %", "Times real time")
for system in sys.argv[2:]:
    parts = system.split("+")
    models = [part for part in parts if part != "jitter"]
    summary = deepspeech.evaluate(sys.argv[1], models, jitter="jitter" in parts, threads=1).summary
    print_row(system, f"{100 * summary['wer']:.1f}", f"{summary['times_real_time']:.0f}")
