"""After any fault, the active generation is the old or the new one, nothing foreign has changed, and a rerun converges.

RAILYARD_FAULT_SEED picks the faults. RAILYARD_FAULTS is how many the slow test takes of each scenario, `steps` for one
at every step, `all`, or one fault as a failure names it.
"""

import os
from collections import Counter

import pytest
from support.faults import choice
from support.faults.campaign import SCENARIOS, Campaign
from support.faults.images import ImageCampaign

SEED = int(os.environ.get("RAILYARD_FAULT_SEED", "1"))
WANTED = os.environ.get("RAILYARD_FAULTS", "")
COUNTS = {"site": 50, "upgrade": 50, "rollback": 50, "site-again": 30, "site-converged": 24, "image": 8}
BATCH = 30


@pytest.fixture(scope="module")
def campaign():
    with Campaign.start() as started:
        yield started


@pytest.fixture(scope="module")
def images(campaign):
    with ImageCampaign.start(campaign) as started:
        yield started


def survives(campaign, cases, capsys):
    assert cases, "no fault has that name"
    wrong = {}
    for batch in campaign.batches(cases, BATCH):
        wrong |= {case: what for case, what in campaign.interrupt(batch).items() if what}
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(case.kind for case in cases).most_common())
    with capsys.disabled():
        print(f"\n{cases[0].scenario}: {len(cases) - len(wrong)} of {len(cases)} interruptions passed ({kinds})")
    replays = (f"RAILYARD_FAULTS='{case}'\n  {what}" for case, what in wrong.items())
    assert not wrong, f"With the seed {SEED}:\n" + "\n".join(replays)


def test_a_few_faults(campaign, capsys):
    # Retries and a second controller take most of a minute, or plays of their own.
    cases = [case for case in campaign.cases("site") if not case.step.endswith(("always", "controller"))]
    survives(campaign, choice.sample(cases, SEED, 6), capsys)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", [*SCENARIOS, "image"])
def test_many_faults(request, scenario, capsys):
    if ":" in WANTED and not WANTED.startswith(f"{scenario}:"):
        pytest.skip("another fault was asked for")
    campaign = request.getfixturevalue("images" if scenario == "image" else "campaign")
    cases = campaign.cases(scenario)
    if WANTED == "steps":
        cases = choice.one_for_each_step(cases, SEED)
    elif ":" in WANTED:
        cases = [case for case in cases if str(case) == WANTED]
    elif WANTED != "all":
        cases = choice.sample(cases, SEED, int(WANTED or COUNTS[scenario]))
    survives(campaign, cases, capsys)
