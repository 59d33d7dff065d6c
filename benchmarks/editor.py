"""How long the rule editor and the dashboard's pages take to answer, over HTTP.

python -m benchmarks.editor FILE --documents 100000 --rules 100
"""

from __future__ import annotations

import random
import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

import httpx

from benchmarks.workload import arguments, corpus
from tests.dashboard.offline import SECRET, Filled, listening, offline_backend

LABELS, TRIALS = 200, 20
WORDS_TYPED = 500  # the commonest; the rules in use take the next ones
FORMS = [
    '"{a}"',
    '"{a} {b}"',
    'lemma("{a}") and not "{b}"',
    '"{a}" before "{b}" within 5',
    '@common near "{a}" in sentence',
    'count("{a}") >= 2 or words < 5',
    "/{a}(s|ed)?/",
    '/{a}s?/ before "{b}"',
]
PAGES = ["", "rules", "concepts", "documents", "documents?show=Conflicts", "history", "team"]


def milliseconds(http: httpx.Client, path: str, **query: str) -> float:
    start = time.perf_counter()
    response = http.get(path, params=query or None).raise_for_status()
    assert 'role="alert"' not in response.text, response.text
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    options, chance = arguments(__doc__).parse_args(), random.Random(0)
    texts, classes = corpus(options)
    labels = chance.choices(classes, k=len(texts))
    counts = Counter(word for text in texts[:5_000] for word in re.findall("[a-z]{2,}", text.lower()))
    words = [word for word, _ in counts.most_common(WORDS_TYPED + options.rules)]
    with tempfile.TemporaryDirectory() as folder, offline_backend(Path(folder)) as backend:
        filled = Filled(backend, texts, labels, share=0.02)
        with filled.ledger.store.transaction():
            for index in filled.split("train")[:LABELS]:
                filled.label(index)
            rules = [f'"{word}" -> "{chance.choice(filled.classes)}"' for word in words[WORDS_TYPED:]]
            filled.write(*rules, common=words[:20])
        filled.trained()
        with listening(backend) as url, httpx.Client(base_url=url + filled.path, timeout=60) as http:
            http.post(url, data={"name": "benchmark", "secret": SECRET})
            print(f"{'milliseconds':36}  first  again")
            milliseconds(http, "editor", condition='lemma("the")')  # loads the tokeniser
            for path in PAGES:
                print(f"/{path:35}{milliseconds(http, path):7.0f}{milliseconds(http, path):7.0f}")
            scan = time.perf_counter()
            sum(map(bool, map(re.compile(rf"\b{words[100]}\b", re.IGNORECASE).search, texts)))
            scan = 1000 * (time.perf_counter() - scan)
            print(
                f"\nA Python regex scan for one word takes {scan:.0f}.\n{'':36} median  worst  mean CPU  scan/median"
            )
            for form in FORMS:
                # No condition is asked twice, and the commonest word of all is among them.
                pairs = zip(
                    [words[0], *chance.sample(words[1:WORDS_TYPED], TRIALS - 1)],
                    chance.sample(words[:100], TRIALS),
                    strict=True,
                )
                used = time.process_time()
                times = [
                    milliseconds(
                        http, "editor/preview", condition=form.format(a=a, b=b), label=filled.classes[0]
                    )
                    for a, b in pairs
                ]
                used = 1000 * (time.process_time() - used) / TRIALS
                print(
                    f"{form:36}{median(times):7.0f}{max(times):7.0f}{used:10.0f}{scan / median(times):13.1f}"
                )


if __name__ == "__main__":
    main()
