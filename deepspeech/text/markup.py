"""What transcripts hold besides speech: tags, notes of sounds, speaker labels and HTML's character references."""

import html
import re
from collections.abc import Iterable, Sequence
from html.entities import html5

REFERENCE = re.compile(r"&(?:amp;){0,3}(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|nbsp;?|[A-Za-z][A-Za-z0-9]{1,31};)")
# Parentheses and asterisks also hold spoken words, so there only these count as notes.
SOUND = (
    r"(?:(?:background|audience|crowd|all|both|long|short|soft|loud|upbeat|phone) )?"
    r"(?:laugh(?:s|ter|ing)?|chuckl(?:es?|ing)|cough(?:s|ing)?|sigh(?:s|ing)?|applau(?:se|ds)|cheer(?:s|ing)|music"
    r"|noises?|silence|pause|inaudible|unintelligible|indistinct|cross-?talk|gasps?|sniffs?|sneezes?|breath(?:es|ing)?"
    r"|clears throat|beeps?|ring(?:s|ing))(?: play(?:s|ing)| [0-9:.]{4,12})?"
)
TAGS = {  # by their first character
    "[": re.compile(r"\[[^\[\]\n]{1,200}\]"),
    "［": re.compile(r"［[^［］\n]{1,200}］"),
    "<": re.compile(r"<(?<!<<)(?:/?\w+|/?[^\W\d][^<>\n]{0,200}[^<>\s]|[0-9:.]{5,12}|\w+ ?/|\|[\w.]+\|)>"),
    "{": re.compile(r"\{[^{}\n]{1,200}\}"),
    "(": re.compile(rf"\( ?{SOUND} ?\)", re.IGNORECASE),
    "*": re.compile(rf"\*{SOUND}\*", re.IGNORECASE),
}
STYLE = re.compile(
    r"</?(?:[biu]|em|strong|font|span)(?: [^<>\n]{0,200})?>", re.IGNORECASE
)  # these may be inside a word
NAME = r"[^\W\d_][\w.'’-]{0,24}(?: #?[\w.'’-]{1,24}){0,2}"
LABEL = re.compile(
    rf"(?:^|(?<=[.?!] ))[ \t>*–—-]{{0,8}}(?P<name>{NAME})(?: ?\([^()\n]{{1,30}}\))? ?(?::(?![0-9/a-zåäö])|：)", re.M
)
ROLE = re.compile(
    r"(speaker|spk|interviewer|interviewee|participant|respondent)([ _]?#?[0-9]*|[ _][a-z])", re.IGNORECASE
)
# These stand where a speaker label would, and are read aloud.
HEADING = re.compile(
    r"(note|warning|caution|danger|attention|important|notice|error|alert|update|breaking|reminder|remember|tip|example"
    r"|question|answer|chapter|part|book|section|act|scene|step|lesson|rule|article|p\.?s)\b",
    re.IGNORECASE,
)


def without_markup(text: str, symbols: str = "") -> str:
    """`symbols` are letters in this text, so they start no markup. Line breaks stay."""
    if "&" in text and "&" not in symbols:
        text = REFERENCE.sub(_character, text)
    if "<" in text and "<" not in symbols:
        text = STYLE.sub("", text)
    for start, tag in TAGS.items():
        if start in text and start not in symbols:
            text = tag.sub(" ", text)
    if ":" in text and ":" not in symbols:
        text = "\n".join(LABEL.sub(_unless_plain_label, line) if ":" in line else line for line in text.split("\n"))
    return text


def without_speaker_labels(lines: Sequence[str], speakers: Iterable[str] = ()) -> list[str]:
    """Drop the labels that only the whole transcript shows to be such.

    "Mary:" is one if names open line after line, or if she is one of the `speakers`.
    """
    marked = [i for i, line in enumerate(lines) if ":" in line or "：" in line]
    found = [match["name"] for i in marked if (match := LABEL.match(lines[i])) and _is_name(match["name"])]
    total, names = sum(bool(line.strip()) for line in lines), {speaker.casefold() for speaker in speakers}
    if len(found) > 1 and (len(found) == total or (4 * len(found) >= total and 2 * len(set(found)) <= len(found))):
        names.update(map(str.casefold, found))
    kept = list(lines)
    for i in marked:
        text = LABEL.sub(lambda match: "" if match["name"].casefold() in names else match[0], lines[i])
        kept[i] = text if text == lines[i] else text.lstrip()
    return kept


def _character(match: re.Match[str]) -> str:
    is_known = match[1][0] == "#" or match[1] in html5
    return html.unescape(f"&{match[1]}").replace("\n", " ") if is_known else match[0].replace("&amp;", "&")


def _is_name(name: str) -> bool:
    return not HEADING.match(name) and not any(word[0].islower() for word in name.split())


def _unless_plain_label(match: re.Match[str]) -> str:
    """Capitals mark a name only in a line that is not all in capitals. Short ones may be OK or DNA."""
    name = match["name"]
    stands_out = len(name) > 3 and name.isupper() and _is_name(name)
    stands_out = stands_out and not match.string[match.end() : match.end() + 200].isupper()
    return " " if stands_out or ROLE.fullmatch(name) else match[0]
