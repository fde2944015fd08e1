import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from deepspeech.cli.options import ClusterAddress, Data, OpenRecognizer, protect_inputs, require_suffix, with_recognizer
from deepspeech.errors import InputError

if TYPE_CHECKING:
    from deepspeech.evaluation.run import Evaluation


@with_recognizer(spoken=True)
def evaluate(
    open_recognizer: OpenRecognizer,
    data: Data,
    hypotheses: Annotated[list[str] | None, Option(help="Another system's output, as DATA. Repeatable.")] = None,
    noise: Annotated[Path | None, Option(help="A recording or folder of noise to mix in. Needs --snr.")] = None,
    snr: Annotated[float | None, Option(help="The signal-to-noise ratio, in dB.")] = None,
    seed: Annotated[int | None, Option(min=0, help="Picks the excerpts of noise. [default: 0]")] = None,
    report: Annotated[Path | None, Option(help="Write a web page with the worst utterances and their audio.")] = None,
    utterances: Annotated[Path | None, Option(help="Write each utterance's texts and errors, as FILE.tsv.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    address: ClusterAddress = None,
) -> None:
    """Measure error rates and speed on transcribed speech. Several models are compared."""
    from deepspeech.data import read_data
    from deepspeech.data.noise import NoiseMixer
    from deepspeech.evaluation import comparison, run
    from deepspeech.evaluation.report import write_report

    if (noise is None) != (snr is None) or (noise is None and seed is not None):
        raise InputError("--noise and --snr go together, and --seed needs both")
    require_suffix(report, ".html")
    require_suffix(utterances, ".tsv")
    protect_inputs(filter(None, [utterances]), map(Path, [*data, *(hypotheses or [])]))
    models = [] if hypotheses and "model" not in open_recognizer.options else open_recognizer.each()
    if report and len(models) + len(hypotheses or []) > 1:
        raise InputError("--report is about one model; --utterances lists the errors of several")
    distort = NoiseMixer(noise, snr, seed or 0) if noise is not None and snr is not None else None
    sets = [read_data(source) for source in data]
    rows, sizes = [row for part in sets for row in part], list(zip(data, map(len, sets), strict=True))
    others = [comparison.score_hypotheses(x, rows, open_recognizer.options.get("language")) for x in hypotheses or []]
    opened = [model.on(address) for model in models]
    results = [*(run.evaluate(recognizer, rows, distort, cluster) for recognizer, cluster in opened), *others]

    figures = [result.summary | {"sets": comparison.by_set(result, sizes)} for result in results]
    differences = [comparison.difference(results[0], other) for other in results[1:]]
    if as_json:
        print(json.dumps({"results": figures, "differences": differences} if differences else figures[0]))
    else:
        print("\n\n".join(map(_described, results, figures)))
        for found in differences:
            low, high = (100 * x for x in found["wer_interval"])
            verdict = "could be chance" if low <= 0 <= high else "better" if high < 0 else "worse"
            change = f"{100 * found['wer']:+.2f} points of WER (95% interval {low:+.2f} to {high:+.2f})"
            print(f"\n{found['model']} against {found['against']}: {change}, {verdict}")
    if report:
        write_report(results[0], report, distort)
    if utterances:
        comparison.write_utterances(results, utterances)
    for cluster in filter(None, (cluster for _, cluster in opened)):
        cluster.finish()
    raise typer.Exit(int(any(result.skipped for result in results)))


def _described(result: "Evaluation", figures: dict[str, Any]) -> str:
    counts = "{substitutions:,} substitutions, {insertions:,} insertions, {deletions:,} deletions in {length:,}"
    lines = [
        f"{rate.upper()} {figures[rate]:.2%}: {counts.format(**figures[unit])} {unit}"
        for rate, unit in (("wer", "words"), ("cer", "characters"))
    ]
    if "oracle_wer" in figures:
        lines.append(f"Oracle WER {figures['oracle_wer']:.2%}, with the best of each n-best list")
    lines.append("95% interval of the WER: {:.1%} to {:.1%}".format(*figures["wer_interval"]))
    lines.append(f"{len(result.rows):,} utterances" + (f", {result.skipped:,} rows skipped" if result.skipped else ""))
    if result.seconds:
        lines.append(
            "{audio_seconds:,.0f} s of audio in {seconds:.1f} s: {times_real_time:,.0f}x real time".format(**figures)
        )
    if len(figures["sets"]) > 1:
        lines += [f"{name}: WER {own['wer']:.2%}, CER {own['cer']:.2%}" for name, own in figures["sets"].items()]
    settings = "".join(f", {name} {value}" for name, value in result.settings.items())
    return "\n".join([*lines, f"Model: {result.model}{settings}"])
