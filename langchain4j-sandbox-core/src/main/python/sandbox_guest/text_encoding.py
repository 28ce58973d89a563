"""Finds a codec that decodes a file, or that it is not text."""

from __future__ import annotations

import codecs
import re
from typing import BinaryIO

CHECKED_BYTES = 16 << 20
"""A codec must decode this much. Beyond it, one that no BOM names counts as a guess."""

_BLOCK_BYTES = 256 << 10
_SAMPLE_BYTES = 2048
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x7f]")
_SYMBOLS = "€£¥°±²³µ§©®™«»–—‘’‚“”„…•·×¿¡ºª№½\xa0"

# The alphabets that each codec is used for. Where scores tie, the earlier codec wins.
_FRENCH, _GERMAN, _SPANISH = "àâçéèêëîïôùûüœ", "äöüßé", "áéíóúñüç"
_WESTERN = (_FRENCH, _GERMAN, _SPANISH, "áàâãçéêíóôõú", "àèéìòù", "åäöæøé", "áðéíóúýþæö")
_ANY_WESTERN = "".join(_WESTERN)
_LATIN = {
    "cp1252": _WESTERN,
    "cp1250": ("ąćęłńóśźż", "áčďéěíňóřšťúůýžľôä", "áéíóöőúüű", "ăâîşţ", "čćđšž"),
    "cp1254": ("çğıöşüİ",),
    "cp1257": ("ąčęėįšųūž", "āčēģīķļņšūž"),
    "mac_roman": _WESTERN,
    "cp850": _WESTERN,
}
# For other scripts, the commoner letters: any of these codecs turns the same bytes into letters.
_RUSSIAN = "оеаинтсрвлкмдпуяыьгзбчйі"
_OTHER_SCRIPTS = {
    "cp1251": _RUSSIAN,
    "koi8_r": _RUSSIAN,
    "cp866": _RUSSIAN,
    "cp1253": "αοιετσςνηυρπκμλάέίόήύδγθω",
    "cp1255": "יוהלארתבמשנםעדקחפסכן",
    "cp1256": "اليمونرتبةعدسفهكقأحج",
}
# The two-byte codes of everyday characters: punctuation, kana, Hangul and first-level Han.
_DOUBLE_BYTE = {
    "cp949": ((0xA1A1, 0xA1FE), (0xB0A1, 0xC8FE)),
    "cp932": ((0x8140, 0x8396), (0x889F, 0x9872)),
    "gb18030": ((0xA1A1, 0xA3FE), (0xB0A1, 0xD7F9)),
    "euc_jp": ((0xA1A1, 0xA5F6), (0xB0A1, 0xCFD3)),
    "cp950": ((0xA140, 0xA3BF), (0xA440, 0xC67E)),
}


def detect(file: BinaryIO) -> tuple[str, bool] | None:
    """Returns a Python codec's name and whether it is a guess."""
    is_long = file.seek(0, 2) > CHECKED_BYTES
    file.seek(0)
    head = file.read(8192)
    for bom, codec in _BOMS:
        if head.startswith(bom) and _is_text(head, codec) and _decodes(file, codec):
            return codec, False
    if wide := _wide_codec(head):
        return (wide, True) if _decodes(file, wide) else None
    if head.startswith(b"%PDF-") or not _is_text(head, "latin-1"):
        return None
    if _decodes(file, "utf-8"):
        return ("iso2022_jp", True) if _is_iso2022(file, head) else ("utf-8", is_long)
    sample = _non_ascii_sample(file)
    ranked = sorted([*_LATIN, *_OTHER_SCRIPTS, *_DOUBLE_BYTE], key=lambda c: -_score(sample, c))
    return next((codec for codec in ranked[:4] if _decodes(file, codec)), "latin-1"), True


def _is_iso2022(file: BinaryIO, head: bytes) -> bool:
    return b"\x1b$B" in head and _decodes(file, "iso2022_jp")


def _is_text(head: bytes, codec: str) -> bool:
    text = head.decode(codec, "replace")
    return len(_CONTROLS.findall(text.rstrip("\0") or text)) <= len(text) // 100


def _wide_codec(head: bytes) -> str | None:
    """Recognises UTF-16 and UTF-32 without a BOM by their spaces, digits and separators."""
    if 0 not in head:
        return None
    best, most = None, 0.0
    for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"):
        text = head.decode(codec, "replace")
        share = len(re.findall(r"[\t\n\r -~]", text)) / len(text)
        if share > max(most, 0.1) and text.count("\ufffd") <= 1 and _is_text(head, codec):
            best, most = codec, share
    return best


def _decodes(file: BinaryIO, codec: str) -> bool:
    decoder = codecs.getincrementaldecoder(codec)()
    file.seek(0)
    try:
        for _ in range(CHECKED_BYTES // _BLOCK_BYTES):
            block = file.read(_BLOCK_BYTES)
            decoder.decode(block, final=not block)
            if not block:
                break
    except UnicodeError:
        return False
    return True


def _non_ascii_sample(file: BinaryIO) -> bytes:
    """Returns words that are not ASCII. No double-byte code has a byte below 0x30 in it."""
    words = bytearray()
    file.seek(0)
    for _ in range(CHECKED_BYTES // _BLOCK_BYTES):
        block = file.read(_BLOCK_BYTES)
        if not block.isascii():
            for word in re.findall(rb"[\x30-\xff]+", block):
                if not word.isascii():
                    words += word[:_SAMPLE_BYTES] + b" "
                    if len(words) > _SAMPLE_BYTES:
                        return bytes(words)
    return bytes(words)


def _score(sample: bytes, codec: str) -> float:
    """Returns the share of the non-ASCII characters that look natural where they stand."""
    text = f"  {sample.decode(codec, 'replace')}  "
    places = [(text[i - 1], c, text[i + 1]) for i, c in enumerate(text) if not c.isascii()]
    if codec in _DOUBLE_BYTE:
        return sum(_is_everyday(codec, *place) for place in places) / max(len(places), 1)
    alphabets = _LATIN.get(codec) or (_OTHER_SCRIPTS[codec],)
    best = max(sum(_fit(codec, letters, *place) for place in places) for letters in alphabets)
    return best / max(len(places), 1)


def _is_latin_letter(character: str) -> bool:
    return character.isascii() and character.isalpha()


def _is_everyday(codec: str, before: str, character: str, after: str) -> bool:
    code = int.from_bytes(character.encode(codec, "replace"), "big")
    is_alone_in_word = (before + after).isascii() and any(map(_is_latin_letter, before + after))
    return not is_alone_in_word and any(low <= code <= high for low, high in _DOUBLE_BYTE[codec])


def _fit(codec: str, letters: str, before: str, character: str, after: str) -> float:
    if character in _SYMBOLS:
        is_inside_word = before.isalpha() and after.isalpha()
        is_among_others = not (before.isascii() or after.isascii())
        return character in "’–\xa0" or not (is_inside_word or is_among_others)
    if not character.isalpha() or (before.islower() and character.isupper()):
        return 0
    is_usual = character in letters or character.lower() in letters
    if codec in _OTHER_SCRIPTS:
        if _is_latin_letter(before) or _is_latin_letter(after):
            return 0
        return (0.98 if is_usual else 0.5) * (
            0.8 if before.isupper() and character.isupper() else 1
        )
    if not (_is_latin_letter(before) or _is_latin_letter(after)):
        return 0.5 * is_usual
    # A list of names mixes languages, so any western letter is nearly as good.
    return 1 if is_usual else 0.9 * (codec == "cp1252" and character.lower() in _ANY_WESTERN)
