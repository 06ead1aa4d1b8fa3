import threading
import time
from concurrent.futures import Future

from ck_engine.background import in_background, wait


def test_wait_ends_at_a_result_a_deadline_or_a_stop():
    never, stop, release = Future(), threading.Event(), threading.Event()
    soon = in_background(release.wait)
    assert wait([never, soon], tick=release.set) == {soon}
    assert wait([never, soon], deadline=0) == {soon}
    assert wait([never], time.monotonic() + 0.03) == set()
    assert wait([never], stop=stop, tick=stop.set) == set()
