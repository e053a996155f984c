"""Backups as something other than this graphtag might have left them."""

import hashlib
import json
from zipfile import ZipFile


def members(backup):
    with ZipFile(backup) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(backup, to, prefix, change, *, signed=True):
    """Copy a backup, with `change` applied to the content of the first JSON member that starts so."""
    found = members(backup)
    name = next(name for name in found if name.startswith(prefix) and name.endswith(".json"))
    content = json.loads(found[name])
    change(content)
    found[name] = json.dumps(content).encode()
    return packed(found, to, name if signed and name != "manifest.json" else None)


def packed(found, to, changed):
    """A backup of these members, whose manifest has a new checksum for the `changed` one."""
    if changed:
        manifest = json.loads(found["manifest.json"])
        manifest["sha256"][changed] = hashlib.sha256(found[changed]).hexdigest()
        found["manifest.json"] = json.dumps(manifest).encode()
    with ZipFile(to, "w") as archive:
        for name, data in found.items():
            archive.writestr(name, data)
    return to
