from tests.network_cache import cached_networks  # noqa: F401
