"""A kernel that is quick to compile, for test_builds.py."""

from ck_engine.search.compiler.jit import int64, kernel


@kernel(int64(int64[::1]))
def total(values):
    result = 0
    for value in values:
        result += value
    return result
