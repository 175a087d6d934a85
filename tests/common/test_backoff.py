from bridge.common.backoff import Backoff


def test_the_wait_doubles_up_to_its_maximum_and_starts_again_after_a_success():
    backoff = Backoff(0.5, 3)

    assert [backoff.next_wait() for _ in range(5)] == [0.5, 1, 2, 3, 3]
    backoff.reset()
    assert backoff.next_wait() == 0.5
