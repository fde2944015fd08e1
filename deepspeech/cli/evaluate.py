import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from deepspeech.cli.options import ClusterAddress, Data, OpenRecognizer, require_suffix, with_recognizer
from deepspeech.errors import InputError


@with_recognizer(spoken=True)
def evaluate(
    open_recognizer: OpenRecognizer,
    data: Data,
    noise: Annotated[Path | None, Option(help="A recording or folder of noise to mix in. Needs --snr.")] = None,
    snr: Annotated[float | None, Option(help="The signal-to-noise ratio, in dB.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Picks the excerpts of noise. [default: 0]")] = None,
    report: Annotated[Path | None, Option(help="Write a web page with the worst utterances and their audio.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    address: ClusterAddress = None,
) -> None:
    """Measure error rates and speed on transcribed speech."""
    from deepspeech.data import read_data
    from deepspeech.data.noise import NoiseMixer
    from deepspeech.evaluate import evaluation
    from deepspeech.evaluate.report import write_report

    if (noise is None) != (snr is None) or (noise is None and seed is not None):
        raise InputError("--noise and --snr go together, and --seed needs both")
    require_suffix(report, ".html")
    distort = NoiseMixer(noise, snr, seed or 0) if noise is not None and snr is not None else None
    utterances = read_data(*data)
    recognizer, cluster = open_recognizer.on(address)
    result = evaluation.evaluate(recognizer, utterances, distort, cluster)
    figures = result.summary
    if as_json:
        print(json.dumps(figures | {"model": recognizer.name}))
    else:
        for rate, unit in (("wer", "words"), ("cer", "characters")):
            counts = "{substitutions:,} substitutions, {insertions:,} insertions, {deletions:,} deletions in {length:,}"
            print(f"{rate.upper()} {figures[rate]:.2%}: {counts.format(**figures[unit])} {unit}")
        if "oracle_wer" in figures:
            print(f"Oracle WER {figures['oracle_wer']:.2%}, with the best of each n-best list")
        print("95% interval of the WER: {:.1%} to {:.1%}".format(*figures["wer_interval"]))
        print(f"{len(result.rows):,} utterances" + (f", {result.skipped:,} rows skipped" if result.skipped else ""))
        print("{audio_seconds:,.0f} s of audio in {seconds:.1f} s: {times_real_time:,.0f}x real time".format(**figures))
    if report:
        write_report(result, report, distort)
    raise typer.Exit(1 if result.skipped else 0)
