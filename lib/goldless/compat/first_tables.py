"""The module `goldless.released` of release 0.2: its table of old names, in the form it had."""

from goldless.compat import constants, old_names

MOVED = old_names.MODULES
RENAMED = old_names.NAMES
KEPT = {
    module: {
        name: getattr(constants, target.partition(":")[2])
        for name, target in names.items()
        if target.startswith(constants.__name__)
    }
    for module, names in RENAMED.items()
}
OldPaths = old_names._Finder
