"""The licence of an adapter that is trained on from another. It keeps every condition of its parent's."""

import re

from fronda.errors import InputError

_CREATIVE_COMMONS = re.compile(r"cc-by(?:-nc)?(?:-sa|-nd)?-\d\.\d")
_NO_CONDITIONS = re.compile(r"unknown|cc0.*|unlicense|0bsd|mit-0|wtfpl|public-domain")
_PERMISSIVE = re.compile(r"mit|isc|bsd.*")


def inherit(parent: str, wanted: str | None, parent_name: str) -> str:
    """The `wanted` licence, or by default the parent's. One that is not known to be as strict is refused."""
    if wanted is None:
        return parent
    if not _is_as_strict(*("-".join(name.lower().split()) for name in (wanted, parent))):
        raise InputError(
            f"{parent_name} has the licence {parent}, and {wanted} would drop some of its conditions; "
            "leave --license out to keep it"
        )
    return wanted


def _is_as_strict(wanted: str, parent: str) -> bool:
    if wanted == parent or _NO_CONDITIONS.fullmatch(parent):
        return True
    if (
        _PERMISSIVE.fullmatch(parent) or parent == "apache-2.0"
    ):  # These allow any terms that keep their notices.
        return not (_NO_CONDITIONS.fullmatch(wanted) or _PERMISSIVE.fullmatch(wanted))
    if not _CREATIVE_COMMONS.fullmatch(parent) or not _CREATIVE_COMMONS.fullmatch(wanted):
        return False
    (*had, old_version), (*has, version) = parent.split("-"), wanted.split("-")
    # ShareAlike allows only the same conditions, in the same version or a later one.
    return had == has and version >= old_version if "sa" in had else set(had) <= set(has)
