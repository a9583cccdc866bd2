"""Version ordering, against dpkg and rpm themselves."""

import subprocess
from functools import partial
from itertools import pairwise

from ansible_collections.railyard.gpu.plugins.module_utils._base.package_order import package_order
from ansible_collections.railyard.gpu.plugins.module_utils._base.versions import in_series, numbers, satisfies
from hypothesis import example, given
from hypothesis import strategies as st

# Few pieces, so that versions often share a start.
PIECES = ["0", "1", "2", "9", "10", "01", ".", ".", "~", "+", "a", "rc", "Z"]


def versions(*more):
    part = st.lists(st.sampled_from([*PIECES, *more]), max_size=4).map("".join)
    release = part.map("-{}".format).filter(lambda text: len(text) > 1)
    return st.tuples(st.sampled_from(["", "", "0:", "1:", "10:"]), st.sampled_from("012"), part, release).map("".join)


def relations(family, listed):
    key = partial(package_order, family)
    return [(a, b, key(a) == key(b)) for a, b in pairwise(sorted(listed, key=key))]


@given(st.lists(versions() | versions().map(lambda version: version.partition("-")[0]), min_size=2, max_size=12))
@example(["1.0", "1.0-0", "1.0~rc1-1", "1:0.9-1", "1.0-1~deb13u1", "1.0-1", "1.0-1+b1", "1.00-1", "1.0-0~"])
def test_debian_versions_sort_as_for_dpkg(listed):
    for older, newer, is_same in relations("deb", listed):
        subprocess.run(["dpkg", "--compare-versions", older, "eq" if is_same else "lt", newer], check=True)


@given(st.lists(versions("^", "_"), min_size=2, max_size=12))
@example(["1.0-1.el9", "1.0-1.el9_4", "1.0~rc1-1", "1.0^git1-1", "1.0.1-1", "1.0a-1", "3:0.9-1", "1_0-1.el9"])
def test_rpm_versions_sort_as_for_rpm(listed):
    pairs = relations("rpm", listed)
    script = "".join(f'print(rpm.vercmp("{older}", "{newer}") .. " ");' for older, newer, _ in pairs)
    answers = subprocess.check_output(["rpm", "--eval", f"%{{lua:{script}}}"], text=True).split()
    assert answers == ["0" if is_same else "-1" for *_, is_same in pairs]


RELEASES = st.lists(st.integers(0, 12), min_size=1, max_size=3).map(lambda parts: ".".join(map(str, parts)))


@given(RELEASES, RELEASES)
def test_a_release_is_below_within_or_above_a_series(version, series):
    below, within, above = (satisfies(version, f"{test}{series}") for test in ("<", "==", ">"))
    assert below + within + above == 1
    assert within or not in_series(version, series)
    assert not below or numbers(version) < numbers(series)
