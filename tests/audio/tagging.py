"""Retag a file as taggers do: text and a cover whose stated type is wrong."""

import base64

import mutagen
from mutagen import apev2, asf, flac, id3, mp4

from tests.audio.sounds import picture


def retag(path):
    file = mutagen.File(path)
    if file.tags is None:
        file.add_tags()
    cover = flac.Picture()
    cover.data, cover.mime, cover.type = picture(), "image/jpeg", 3
    if isinstance(file.tags, id3.ID3):
        file.tags.add(id3.TCON(text="Rock"))
        file.tags.add(id3.APIC(mime=cover.mime, data=cover.data))
    elif isinstance(file, mp4.MP4):
        file["covr"] = [mp4.MP4Cover(cover.data)]
    elif isinstance(file, flac.FLAC):
        file.add_picture(cover)
    elif isinstance(file, asf.ASF):
        file["WM/Lyrics"] = "la " * 5000
    elif isinstance(file.tags, apev2.APEv2):
        file["Cover Art (Front)"] = b"cover.jpg\0" + cover.data
    else:
        file["metadata_block_picture"] = base64.b64encode(cover.write()).decode()
    file.save()
    if path.endswith(".mp3"):
        trailer = apev2.APEv2()
        trailer["Cover Art (Front)"] = b"cover.jpg\0" + cover.data
        trailer.save(path)
        file.save(v1=2)
