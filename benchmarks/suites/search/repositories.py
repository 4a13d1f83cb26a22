"""Ranking on whole repositories, by the questions and labels of the semble project (MIT).

`HANDRAIL_SEMBLE` names a folder with semble's `annotations/NAME.json`, and a checkout `NAME` of
each repository. Labels count by file, and each passage takes one of the ten places.
"""

import json
import math
import statistics


def ndcg(ranked, question):
    labels = [*question["relevant"], *question["secondary"]]
    right = {label["path"] if isinstance(label, dict) else label for label in labels}
    gain = sum(1 / math.log2(ranked.index(path) + 2) for path in right if path in ranked)
    return gain / sum(1 / math.log2(place + 2) for place in range(len(right)))


def mean_ndcg(folder, serve, ask):
    scores = []
    for file in sorted((folder / "annotations").glob("*.json")):
        if (folder / file.stem).is_dir():
            with serve(folder / file.stem) as session:
                questions = json.loads(file.read_text())
                scores += [ndcg(ask(session, one["query"]), one) for one in questions]
    return statistics.mean(scores), len(scores)
