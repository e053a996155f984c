"""Values that stand in genre fields and are no genre."""

import re

from graphtag.loaders.genres.builtin import CATCH_ALLS, words

_DOMAINS = "com|net|org|info|biz|xyz|top|site|online|mobi|link|pro|name|[a-z]{2}"
_ADDRESS = re.compile(
    rf"""[(\[]?(?:(?:https?://|www\.)[^\s,;()\[\]]+|(?<![\w.-])[\w.-]*@\w[\w.-]*
    |(?<![\w.-])(?:[\w-]+\.)+(?:{_DOMAINS})(?![\w-])(?:/[^\s,;()\[\]]*)?)[)\]]?""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER_WORDS = CATCH_ALLS | frozenset(
    words("""
    unknown unknow unk undefined unspecified unclassified unclassifiable uncategorized uncategorised untagged
    untitled unsorted unset null nil nan none no not set available defined specified found n a na nothing
    empty blank default custom user new my the type style category tag genres audio music songs song track
    album artist title stuff data tbd todo temp tmp test import imported download downloads downloaded file
    unbekannt unbekanntes unbekannter kein keine keins ohne andere anderes sonstige sonstiges diverse diverses
    verschiedenes verschiedene musik musikrichtung stilrichtung leer
    inconnu inconnue autre autres aucun sans divers musique non classé défini défaut
    desconocido desconocida género otro otros otra otras varios ninguno sin música
    sconosciuto genere altro altri vari nessuno desconhecido outro outros nenhum sem
    onbekend overig overige anders geen muziek okänd okänt övrigt annan ukjent ukendt andet annet tuntematon
    muu nieznany gatunek inne inny brak muzyka neznámý žánr ismeretlen műfaj egyéb bilinmeyen tür diğer müzik
    неизвестно неизвестный неизвестен жанр другое другой разное прочее нет без жанра музыка невідомий інше
    angabe angegeben nicht undefiniert spécifié renseigné especificado definido clasificar specificato nessun
    задан указан определен неизвестная 未分類 未設定 なし 無 无 未分类 默认
    άγνωστο είδος άλλο 不明 不明なジャンル ジャンル情報なし その他 音楽
    未知 未知流派 其他 其它 音乐 音樂 기타 음악 알 수 없는 없음 장르
    """)
)
_RIPPERS = re.compile(
    r"\b(?:(?:ripped|uploaded|encoded|downloaded|tagged|converted|shared|posted) (?:by|from|with|at|using)"
    r"|free downloads?)\b|^(?:(?:mp3s?|flac|wav|aac|m4a|vbr|cbr|lossless|\d+ ?kbps|\d+ ?k|\d+)\b ?)+$"
)
# What video sites call their categories, which downloaders copy into the genre field.
_VIDEO_CATEGORIES = frozenset(
    " ".join(words(name))
    for name in re.split(
        r"\s*[|\n]\s*",
        """People & Blogs | Entertainment | Education | Film & Animation | Gaming | Howto & Style | Sports
        News & Politics | Science & Technology | Travel & Events | Pets & Animals | Autos & Vehicles
        Nonprofits & Activism | YouTube | Music Video | Menschen & Blogs | Leute & Blogs | Unterhaltung
        People et blogs | Divertissement | Gente y blogs | Entretenimiento | Pessoas e blogs | Entretenimento
        Persone e blog | Intrattenimento | Люди и блоги | Развлечения | Shows""",
    )
)


def junk_reason(value: str) -> str | None:
    """Why a value is no genre, or None if it may be one."""
    spelled = words(value)
    named = [word for word in spelled if any(map(str.isalpha, word))]
    if _ADDRESS.search(value):
        return "a web address"
    if not named:
        # Some people's genres are emoji.
        return None if any(sign > "\u2600" and sign != "\ufffd" for sign in value) else "no word in it"
    if _PLACEHOLDER_WORDS.issuperset(named):
        return "a placeholder"
    if " ".join(spelled) in _VIDEO_CATEGORIES:
        return "a video site's category"
    return "a note on the file" if _RIPPERS.search(" ".join(spelled)) else None


def without_addresses(value: str) -> str:
    """The value without web and mail addresses, nor the signs that set them off."""
    rest, addresses = _ADDRESS.subn(" ", value)
    return " ".join(rest.split()).strip(" -|:,;/") if addresses else value
