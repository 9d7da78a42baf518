"""List the files that a config inherits from. This can go when MMEngine has a public way."""

from mmengine import Config


def base_files(path: str) -> list[str]:
    """Return the paths of a config file's direct bases."""
    return [Config._get_cfg_path(base, path)[0] for base in Config._get_base_files(path)]
