import weakref

from tests.support.chats import small_talk
from turnkeep import Settings
from turnkeep.engine import Engine


def test_old_replays_are_dropped_unless_someone_holds_them():
    engine, settings = Engine(small_talk(3)), [Settings(window=1000 + step, embedder="none") for step in range(12)]
    held, dropped = engine.replay(settings[0]), weakref.ref(engine.replay(settings[1]))
    newest = [weakref.ref(engine.replay(each)) for each in settings[2:]][-1]
    assert engine.replay(settings[0]) is held
    assert dropped() is None and newest() is not None
