"""ELAN's .eaf files."""

from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

import numpy as np

from deepspeech.data.annotations.tiers import Annotations, Interval, Tier
from deepspeech.errors import InputError, first_line
from deepspeech.files import naming_errors


def read_elan(path: Path) -> Annotations:
    from pympi import Eaf

    with naming_errors(path):
        path.stat()
    try:
        eaf = Eaf(path.absolute(), suppress_version_warning=True)
        links = sorted(eaf.media_descriptors, key=lambda link: not link.get("MIME_TYPE", "").startswith("audio"))
        origin = int(links[0].get("TIME_ORIGIN", 0)) if links else 0
        slots, known = list(eaf.timeslots), [(i, x) for i, x in enumerate(eaf.timeslots.values()) if x is not None]
        # A slot with no time lies between its neighbours.
        times = dict(zip(slots, np.interp(range(len(slots)), *zip(*known, strict=True)) if known else [], strict=False))
        spans = {key: (x[0], x[1]) for aligned, *_ in eaf.tiers.values() for key, x in aligned.items()}
        parents = {key: x[0] for _, referring, *_ in eaf.tiers.values() for key, x in referring.items()}

        def seconds(key: str) -> tuple[float, float]:
            for _ in eaf.tiers:
                key = parents.get(key, key)
            start, end = ((float(times[slot]) + origin) / 1000 for slot in spans[key])
            return start, end

        tiers = []
        for name, (aligned, referring, facts, _) in eaf.tiers.items():
            texts = {key: x[2] for key, x in aligned.items()} | {key: x[1] for key, x in referring.items()}
            joined: dict[tuple[float, float], Interval] = {}  # words that subdivide one annotation share its times
            for key, text in texts.items():
                first = joined.get(span := seconds(key), Interval(*span, "", key))
                joined[span] = first._replace(text=f"{first.text} {text or ''}".strip())
            tiers.append(Tier(name, sorted(joined.values()), facts.get("PARTICIPANT", ""), facts.get("PARENT_REF")))
    except Exception as error:  # pympi raises plain exceptions
        raise InputError(f"{path}: it is damaged, or no ELAN file ({first_line(error)})") from error
    urls = (link.get(key) for link in links for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
    return Annotations(tiers, [unquote(urlparse(url).path) if url.startswith("file:") else url for url in urls if url])


def filled_elan(path: Path, texts: Mapping[tuple[str, Interval], str]) -> bytes:
    """The file with these annotations' values set, and all else as it was."""
    by_key, root = {interval.key: text for (_, interval), text in texts.items()}, ElementTree.parse(path).getroot()
    for annotation in root.iterfind(".//*[@ANNOTATION_ID]"):
        if (key := annotation.attrib["ANNOTATION_ID"]) in by_key:
            annotation[0].text = by_key[key]
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))
