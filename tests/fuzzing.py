"""Text that is nearly right, and what the product may do with it."""

from hypothesis import strategies as st

from ck_engine import InputError

_SCRAPS = st.text(max_size=3) | st.sampled_from(
    ["-1", "0", "99", "9" * 5000, " ", "\n", ",", "\0", "nan", "\N{SUPERSCRIPT TWO}"]
)


def near(*samples):
    """A sample with a few parts replaced, or else any text."""
    edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), _SCRAPS), max_size=3)

    def edited(text, changes):
        for where, length, scrap in changes:
            at = int(where * len(text))
            text = text[:at] + scrap + text[at + length :]
        return text

    return st.builds(edited, st.sampled_from(samples), edits) | st.text()


def attempt(read, *arguments):
    """The result, or None after a refusal in one short line. Any other error is raised."""
    try:
        return read(*arguments)
    except InputError as error:
        message = str(error)
    assert "\n" not in message
    assert len(message) < 500
    return None
