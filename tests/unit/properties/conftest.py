"""The same examples each time, so that no run fails by chance. `scripts/test --all` tries ten times as many."""

import os

from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "railyard",
    max_examples=600 if os.environ.get("RAILYARD_TEST_ALL") else 60,
    derandomize=True,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("railyard")
