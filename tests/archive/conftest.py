from tests.support.postgres import postgres, store_url
from tests.support.stores import store

__all__ = ["postgres", "store", "store_url"]
