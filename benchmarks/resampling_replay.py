"""Replay the search of `resample` on curves that were measured with many draws at every sentence.

python benchmarks/resampling_replay.py FOLDER/curves.jsonl

Each line has `sentences`, `rollouts` and `share_before`: the share of continuations from before each
sentence that reach some outcome. Those shares are taken as the truth, and draws are simulated from them.
A draw costs the characters from its place to the end of the chain.
"""

import argparse
import json
from collections import Counter
from itertools import accumulate
from pathlib import Path
from random import Random

from anchor_evals.experiments.interventions.resampling.budget import USUAL_DRAWS
from anchor_evals.experiments.interventions.resampling.intervals import (
    change_in,
    compared_draws,
    importance,
    is_decisive,
)
from anchor_evals.experiments.interventions.resampling.search import next_draws

LARGE, SMALL = 0.3, 0.1


def search(shares, costs, random):
    """Give the answers at each place once the search is over, and the tokens that it spent."""
    places, spent = [[] for _ in shares], 0
    while draws := next_draws(places, costs, USUAL_DRAWS * sum(costs) - spent):
        for place, count in draws.items():
            places[place] += ["yes" if random.random() < shares[place] else "no" for _ in range(count)]
            spent += count * costs[place]
    return places, spent


def replay(chain, seed):
    """Count what one search of one chain found and spent."""
    shares = chain["share_before"]
    costs = list(accumulate(len(sentence) + 1 for sentence in reversed(chain["sentences"])))[::-1]
    places, spent = search(shares, costs, Random(f"{seed} {chain['id']}"))
    counts = Counter(spent=spent, full_cost=100 * sum(costs))
    for place in range(len(shares) - 1):
        size = compared_draws(places[place], places[place + 1])
        before, after = places[place][:size], places[place + 1][:size]
        truth = round(shares[place + 1] - shares[place], 6)
        change, moved = change_in("yes", before, after), importance(before, after)
        covered = change.low <= truth <= change.high and moved.low <= abs(truth) <= moved.high
        counts.update(sentences=1, covered=covered, jumps=abs(truth) >= LARGE)
        if is_decisive(moved):
            counts.update(named=1, found=abs(truth) >= LARGE, false=abs(truth) < SMALL, named_covered=covered)
            counts.update(overstated=moved.value - abs(truth))
    return counts


def describe(name, chains, seeds):
    """Give one line of the table, from chains that hold their replays' counts."""
    counts = Counter()
    for chain in chains:
        for replayed in chain["replays"]:
            counts.update(replayed)

    def share(part, whole):
        return f"{100 * counts[part] / counts[whole]:.1f}" if counts[whole] else "n/a"

    cells = [
        f"{name} ({len(chains)})",
        counts["jumps"] // seeds,
        share("found", "jumps"),
        share("spent", "full_cost"),
        share("false", "named"),
        share("covered", "sentences"),
        share("named_covered", "named"),
        share("overstated", "named"),
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("curves", type=Path)
    parser.add_argument("--seeds", type=int, default=10, help="Seeds from 100 up were used for tuning.")
    arguments = parser.parse_args()
    lines = arguments.curves.read_text(encoding="utf-8").splitlines()
    chains = [json.loads(line) for line in lines if line.strip()]
    for chain in chains:
        chain["replays"] = [replay(chain, seed) for seed in range(arguments.seeds)]
    long = [chain for chain in chains if chain["rollouts"] >= 100]
    groups = {
        "Long": long,
        "Long, not used for tuning": long[1::2],
        "Short": [chain for chain in chains if chain["rollouts"] < 100],
    }
    print(
        "| Chains | Jumps of 30 points | Found, % | Tokens, % of 100 draws | Named but under 10 points, % "
        "| Intervals that cover, % | Those of named sentences, % | Named are overstated by, points |"
    )
    print("|---" * 8 + "|")
    for name, group in groups.items():
        if group:
            print(describe(name, group, arguments.seeds))


if __name__ == "__main__":
    main()
