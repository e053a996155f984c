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
    if signed and name != "manifest.json":
        manifest = json.loads(found["manifest.json"])
        manifest["sha256"][name] = hashlib.sha256(found[name]).hexdigest()
        found["manifest.json"] = json.dumps(manifest).encode()
    with ZipFile(to, "w") as archive:
        for name, data in found.items():
            archive.writestr(name, data)
    return to
