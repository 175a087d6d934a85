"""Stands in for time that has really passed, which a test's clock cannot show."""

from bridge.state.clock_log import DOUBTED_SECONDS, READING_SECONDS


def run_for_a_day(state, now):
    """Record that the daemon has run for a day, while the clock showed this time."""
    for _ in range(DOUBTED_SECONDS // READING_SECONDS + 1):
        state.clock_log.add(now)
