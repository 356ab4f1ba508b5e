import asyncio
import threading

from turnkeep.proxy.writers import Writers


def test_a_store_that_hangs_does_not_hold_a_response_and_still_gets_the_write():
    freed, written = threading.Event(), threading.Event()
    asyncio.run(Writers(patience=0.05).write(lambda: freed.wait(120) and written.set()))
    assert not written.is_set()
    freed.set()
    assert written.wait(120)
