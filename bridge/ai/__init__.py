"""Runs AI requests: queues them, chooses a model, keeps to the limits and calls the provider.

`service.Ai` is the entry point. Two clocks are in use. A time that is stored, such as the end of a
cool-down, comes from the wall clock that `Ai` is given. A duration, such as a time-out, is measured
with the event loop's clock, which does not jump when the system's time is changed. The pauses
between probes and between price look-ups use the wall clock, and allow for its jumps.
"""
