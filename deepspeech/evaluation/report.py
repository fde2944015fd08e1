"""An evaluation as one self-contained web page."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from itertools import zip_longest
from pathlib import Path

import av
import numpy as np
from rapidfuzz.distance import Levenshtein

from deepspeech.audio import SAMPLE_RATE
from deepspeech.data.clips import ClipReader, reading_order
from deepspeech.evaluation.run import Evaluation, Scored
from deepspeech.evaluation.scoring import total
from deepspeech.files import replacing
from deepspeech.recognize.recordings import Distortion

WORST, CONFUSIONS, SPEAKERS = 30, 25, 200  # rows shown
MAX_CLIP_SECONDS = 60
HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Evaluation</title>
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; media-src data:">
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #1c2128 }
table { border-collapse: collapse } td, th { padding: .15rem 1.2rem .15rem 0; text-align: left }
th, small { color: #59636e } article { border-top: 1px solid #d8dee4; padding: .7rem 0 } article p { margin: .4rem 0 }
del, ins { text-decoration: none; padding: 0 .2em; border-radius: 3px; min-height: 1.5em }
del { background: #d9f5df } ins { background: #ffe0de } audio { height: 2rem; width: 24rem; max-width: 100% }
.pair { display: inline-flex; flex-direction: column; vertical-align: top; margin-bottom: .3em }
.columns { display: flex; flex-wrap: wrap; gap: 0 4rem }
</style>"""


def write_report(evaluation: Evaluation, path: Path, distort: Distortion | None = None) -> None:
    """All text from the data is escaped, and the page's policy forbids scripts besides."""
    rows, summary, reader = evaluation.rows, evaluation.summary, ClipReader()
    (low, high), words = summary["wer_interval"], summary["words"]
    confusions = Counter(pair for row in rows for pair in _aligned(row) if pair[0] != pair[1]).most_common(CONFUSIONS)
    by_speaker = defaultdict(list)
    for row in rows:
        by_speaker[row.utterance.speaker or "(not named)"].append(row.words)
    speakers = sorted(((total(errors), name) for name, errors in by_speaker.items()), key=lambda pair: -pair[0].rate)
    parts = [
        HEAD,
        f"<h1>WER {summary['wer']:.1%}</h1><p>{escape(evaluation.model)}</p>",
        f"<p>95% interval {low:.1%} to {high:.1%}. CER {summary['cer']:.1%}. "
        f"{len(rows):,} utterances ({evaluation.skipped:,} more skipped) and {words['length']:,} words: "
        f"{words['substitutions']:,} substituted, {words['insertions']:,} inserted, {words['deletions']:,} deleted.",
        '</p><div class="columns"><section><h2>Commonest confusions</h2>',
        _table(["Said", "Heard", "Times"], ([said or "–", heard or "–", n] for (said, heard), n in confusions)),
        "</section><section><h2>By speaker</h2>",
        _table(["Speaker", "Words", "WER"], ([name, e.length, f"{e.rate:.1%}"] for e, name in speakers[:SPEAKERS])),
        "</section></div><h2>Worst utterances</h2>",
        "<p><del>What was said</del> stands over <ins>what was heard</ins>.</p>",
    ]
    worst = sorted(
        (row for row in rows if row.words.mistakes), key=lambda row: -row.words.mistakes / (row.words.length + 5)
    )[:WORST]
    articles = [""] * len(worst)
    for i in reading_order([row.utterance for row in worst]):
        samples = reader.read(worst[i].utterance)
        articles[i] = _article(worst[i], distort(samples, worst[i].index) if distort else samples)
    with replacing(path) as file:
        file.write("\n".join(parts + articles).encode(errors="replace"))


def _aligned(row: Scored) -> Iterator[tuple[str, str]]:
    said, heard = row.reference.split(), row.hypothesis.split()
    for edit in Levenshtein.opcodes(said, heard):
        yield from zip_longest(
            said[edit.src_start : edit.src_end], heard[edit.dest_start : edit.dest_end], fillvalue=""
        )


def _table(header: list[str], rows: Iterable[list[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


def _article(row: Scored, samples: np.ndarray) -> str:
    words = " ".join(
        escape(said)
        if said == heard
        else f'<span class="pair"><del>{escape(said)}</del><ins>{escape(heard)}</ins></span>'
        for said, heard in _aligned(row)
    )
    title = f"{Path(row.utterance.audio).name}, {row.utterance.place}: {row.words.mistakes} errors"
    player = f'<audio controls src="data:audio/mpeg;base64,{_mp3(samples)}"></audio>' if len(samples) else ""
    return f'<article><small>{escape(title)}</small><p dir="auto">{words}</p>{player}</article>'


def _mp3(samples: np.ndarray) -> str:
    data, clip = io.BytesIO(), samples[None, : MAX_CLIP_SECONDS * SAMPLE_RATE]
    frame = av.AudioFrame.from_ndarray(clip / max(np.abs(clip).max(), np.float32(1)), format="fltp", layout="mono")
    frame.sample_rate = SAMPLE_RATE
    with av.open(data, "w", "mp3") as container:
        stream = container.add_stream("mp3", SAMPLE_RATE, layout="mono", bit_rate=48_000)
        container.mux(stream.encode(frame) + stream.encode(None))
    return base64.b64encode(data.getvalue()).decode()
