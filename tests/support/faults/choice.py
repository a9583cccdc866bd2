"""Which faults a seed picks."""

import random
from collections import defaultdict


def _grouped(cases, key):
    groups = defaultdict(list)
    for case in cases:
        groups[key(case)].append(case)
    return list(groups.values())


def one_for_each_step(cases, seed):
    chance = random.Random(seed)
    return [chance.choice(group) for group in _grouped(cases, lambda case: case.step)]


def sample(cases, seed, count):
    """The kinds take turns. A file that is written often, as a log is, comes up no more than one that is not."""
    chance, ranked = random.Random(seed), []
    for of_kind in _grouped(cases, lambda case: case.kind):
        subjects = _grouped(of_kind, lambda case: case.step.partition(" #")[0])
        chance.shuffle(subjects)
        # A kind with many steps has more turns.
        pace = len(subjects) ** -0.5
        ranked += [((turn + chance.random()) * pace, chance.choice(group)) for turn, group in enumerate(subjects)]
    return [case for _, case in sorted(ranked)[:count]]
