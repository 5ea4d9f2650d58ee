"""Check on agent transcripts that evidence survives and keyed personal data goes.

What should stay and what should go is read from the keys of tool calls and
results. Each value is then looked for in every message of its conversation, so
an id counts in prose as well as in JSON.
"""

import argparse
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

EVIDENCE = re.compile(
    r"(order|item|product|reservation|tracking)_ids?$|^flight_number$|^orders$"
    r"|^reservations$|^date$|_date$|price$|^amount$"
)
PERSONAL = re.compile(r"^(first_name|last_name|full_name|email|address1|street|dob|date_of_birth)$")


def members(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield every key with its value, looking inside strings of JSON."""
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from members(item, inner)
    elif isinstance(value, list):
        for item in value:
            yield from members(item, key)
    elif isinstance(value, str) and value[:1] in ("{", "[") and is_json(value):
        yield key, "<json>"
        yield from members(json.loads(value), key)
    else:
        yield key, str(value)


def is_json(text: str) -> bool:
    """Tell whether text is valid JSON."""
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def redact(binary: str, texts: list[str]) -> list[tuple[str, int]]:
    """Give each text redacted, with its number of findings."""
    lines = "".join(json.dumps({"text": t}) + "\n" for t in texts).encode()
    done = subprocess.run([binary, "redact", "--jsonl"], input=lines, capture_output=True, check=True)
    return [(r["text"], len(r["findings"])) for r in map(json.loads, done.stdout.splitlines())]


def count(value: str, texts: list[tuple[str, str]]) -> int:
    """Count a value as a whole word."""
    word = re.compile(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])")
    return sum(len(word.findall(text)) for _, text in texts if value in text)


def score(binary: str, path: Path, errors: bool) -> Counter[str]:
    """Count over one file."""
    conversations = [json.loads(line)["messages"] for line in path.read_bytes().splitlines()]
    distinct = sorted({json.dumps(m, ensure_ascii=False) for c in conversations for m in c})
    results = dict(zip(distinct, redact(binary, distinct), strict=True))
    redacted = [text for text, _ in results.values()]
    total = Counter(
        bytes=sum(len(text.encode()) for text in distinct),
        findings=sum(n for _, n in results.values()),
        changed_twice=sum(n > 0 for _, n in redact(binary, redacted)),
    )
    for messages in conversations:
        before = list(members(messages))
        after = list(members([results[json.dumps(m, ensure_ascii=False)][0] for m in messages]))
        total["broken"] += sum(v == "<json>" for _, v in before) + len(messages)
        total["broken"] -= sum(v == "<json>" for _, v in after)
        keyed = {v for k, v in before if PERSONAL.search(k) and v not in ("", "None", "YYYY-MM-DD")}
        for counter, pairs in ("keyed", before), ("keyed_left", after):
            left = [(k, v) for k, v in pairs if PERSONAL.search(k) and v in keyed]
            total[counter] += len(left)
        if errors and left:
            print("keyed, but left:", left)
        for value in keyed:
            total["mentions"] += count(value, before)
            total["mentions_left"] += count(value, after)
            if errors and count(value, after):
                print("left:", [t[max(t.find(value) - 50, 0) :][:90] for _, t in after if value in t][:1])
        # A model may pass a user's id, which spells out a name, as a reservation's.
        users = {v for k, v in before if k == "user_id"}
        for value in {v for k, v in before if EVIDENCE.search(k) and len(v) > 4} - keyed - users:
            wanted, kept = count(value, before), count(value, after)
            total.update(evidence=wanted, evidence_lost=max(wanted - kept, 0))
            if errors and kept < wanted:
                print("lost:", value)
    return total


def main() -> None:
    """Print a row for each file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="transcripts, as *.jsonl")
    parser.add_argument("--contentd", required=True, help="the binary to score")
    parser.add_argument("--errors", action="store_true", help="list what was lost or left")
    args = parser.parse_args()
    print("| file | evidence lost | keyed values left | all mentions of them left ", end="")
    print("| JSON broken | findings per MB | changed by a second pass |\n" + "|---" * 7 + "|")
    for path in sorted(args.data.glob("*.jsonl")):
        t = score(args.contentd, path, args.errors)
        print(
            f"| {path.stem} | {t['evidence_lost']}/{t['evidence']} "
            f"| {t['keyed_left']}/{t['keyed']} | {t['mentions_left']}/{t['mentions']} "
            f"| {t['broken']} | {t['findings'] / t['bytes'] * 1e6:.0f} | {t['changed_twice']} |"
        )


if __name__ == "__main__":
    main()
