"""Groups conventional commit subjects under headings."""

import re
import sys
from collections import defaultdict

HEADINGS = {"feat": "Added", "fix": "Fixed", "perf": "Faster"}

groups: dict[str, list[str]] = defaultdict(list)
for line in filter(None, map(str.strip, sys.stdin)):
    found = re.fullmatch(r"(\w+)(?:\(.*?\))?!?: *(.+)", line)
    kind, subject = found.groups() if found else ("", line)
    groups[HEADINGS.get(kind, "Other")].append(subject)

print("#", *sys.argv[1:])
for heading in [*HEADINGS.values(), "Other"]:
    if groups[heading]:
        print(f"\n## {heading}", *(f"- {subject}" for subject in groups[heading]), sep="\n")
