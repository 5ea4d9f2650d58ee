"""Turn CoNLL files into a labelled file for score.py, on standard output.

People become PERSON spans. Other entities, handles and hashtags become OTHER.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

GLUES_BACK = re.compile(r"[.,:;!?)%]+$|['\u2019](s|m|re|ve|ll|d)$|n't$")


def convert(sentence: str) -> dict[str, Any]:
    """Join one sentence's tokens back into text."""
    text = b""
    spans: list[dict[str, Any]] = []
    for word, *_, tag in (line.split() for line in sentence.splitlines() if len(line.split()) > 1):
        text += b" " if text and not GLUES_BACK.match(word) else b""
        start, text = len(text), text + word.encode()
        kind = "PERSON" if tag.endswith("PER") and word[0] not in "@#" else "OTHER"
        if tag[0] in "IE" and spans and spans[-1]["type"] == kind:
            spans[-1]["end"] = len(text)
        elif tag != "O" or word[0] in "@#":
            spans.append({"start": start, "end": len(text), "type": kind})
    return {"text": text.decode(), "spans": spans}


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for block in Path(name).read_text(encoding="utf-8").strip().split("\n\n"):
            print(json.dumps(convert(block)))
