"""Each optional method beside its baseline, on the same data and number of steps.

Usage: python benchmarks/methods.py GROUP TRAIN TEST OUT [SETTING=VALUE]...

GROUP is networks, low_rank, distill or sequence. The settings go to every run. Finished runs in OUT are reused.
"""

import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path

from common import describe_machine, print_header, print_row

from deepspeech import Recognizer
from deepspeech.cli import main as command
from deepspeech.data import read_data
from deepspeech.evaluation.run import evaluate
from deepspeech.folder import ModelFolder

SMALL = [
    "model.width=128",
    "model.depth=3",
    "trainer.steps=900",
    "trainer.batch_seconds=20",
    "optimizer.lr=4e-3",
    "augment=none",
]
FURTHER = ["trainer.steps=100", "trainer.epochs=null", "trainer.batch_seconds=20", "augment=none"]
SEEDS = (0, 1)
group, train, test, out, *settings = sys.argv[1:]


def trained(name: str, *options: str) -> str:
    with suppress(SystemExit), redirect_stdout(sys.stderr):
        command(["train", f"data.train={train}", f"out={out}/{name}", *options, *settings])
    return f"{out}/{name}"


def report(title: str, *models: str, searched: bool = False) -> None:
    recognizer = Recognizer(models, spoken=True, threads=1, **({} if searched else {"lm": None, "beam": 1}))
    figures = evaluate(recognizer, read_data(Path(test))).summary
    millions = sum(array.size for model in models for array in ModelFolder.open(model).weights().values()) / 1e6
    print_row(title, f"{millions:.2f}", f"{100 * figures['wer']:.1f}", f"{100 * figures['cer']:.1f}")


def networks() -> None:
    report("compact", base := trained("base", *SMALL))
    report("Another seed", twin := trained("twin", *SMALL, "trainer.seed=1"))
    report("The two as an ensemble", base, twin)
    for unit in ("maxout", "soft_maxout", "pnorm"):
        report(unit, trained(unit, f"model={unit}", *SMALL))
    report("vgg, 6 layers", trained("vgg6", "model=vgg", "model.channels=8", *SMALL))
    report(
        "vgg, 10 layers, 3 scales",
        trained("vgg10", "model=vgg", "model.channels=8", "model.layers=10", "model.scales=3", *SMALL),
    )


def low_rank() -> None:
    whole = trained("paper", "model=paper", "model.width=256", *SMALL[2:], "optimizer.lr=7e-4", "trainer.steps=1200")
    thin = ["experiment=low_rank", f"init={whole}", "model.rank=64", *FURTHER]
    report("paper", whole)
    report("Factored", trained("factored", *thin, "optimizer.lr=0", "trainer.steps=1"))
    report("Factored and fine-tuned", trained("fine-tuned", *thin, "trainer.steps=400"))


def distill() -> None:
    for seed in SEEDS:
        small, taught = [*SMALL, f"trainer.seed={seed}"], ["experiment=distill", "teacher.model=english"]
        report(f"CTC alone, seed {seed}", trained(f"alone-{seed}", *small))
        report(f"With the teacher, seed {seed}", trained(f"taught-{seed}", *taught, *small))


def sequence() -> None:
    report("The bundled model", "bundled", searched=True)
    for seed in SEEDS:
        options = ["experiment=sequence", "init=bundled", f"trainer.seed={seed}"]
        report(f"More CTC, seed {seed}", trained(f"ctc-{seed}", *options, "sequence.weight=0"), searched=True)
        report(f"Sequence training, seed {seed}", trained(f"sequence-{seed}", *options), searched=True)


describe_machine("torch")
print_header("Method", "Parameters, M", "WER, %", "CER, %")
{"networks": networks, "low_rank": low_rank, "distill": distill, "sequence": sequence}[group]()
