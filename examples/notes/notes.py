"""Tags a note. Try it alone: echo '{"input": {"text": "Fix the #roof"}}' | python3 notes.py"""

import json
import re
import sys
from collections import Counter

COMMON = set("about after also been before from have into that their then there they this were what when will with".split())

text = json.load(sys.stdin)["input"]["text"].lower()
words = [word for word in re.findall(r"\w{4,}", text) if word not in COMMON]

# Lines on stderr are progress.
print(f"Counting {len(words)} words", file=sys.stderr)

hashtags = re.findall(r"#(\w+)", text)
frequent = [word for word, _ in Counter(words).most_common(3)]
tags = list(dict.fromkeys(hashtags + frequent))

# JSON with "result" on stdout is a context package.
json.dump({"result": tags, "open_questions": [] if tags else ["The note is too short to tag"]}, sys.stdout)
