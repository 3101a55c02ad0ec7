"""Fonts such as Symbol and Wingdings, which show a sign where the file holds a letter."""

SYMBOL_FONTS = ("Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3")

_USUAL_SIGNS = str.maketrans("🗹🗷🗸🗶", "☑☒✓✗")  # few fonts have the exact ones
_PRIVATE_USE = 0xF000  # where Office keeps a symbol font's characters


def in_unicode(text: str, font: str) -> str:
    """Return what text shows in a font such as Symbol, where m is μ. Other fonts change nothing."""
    if font not in SYMBOL_FONTS:
        return text
    from mammoth.docx.dingbats import dingbats  # slow to import, and few documents get here

    spaced = text.replace("\xa0", " ")  # which Symbol's table has for €
    codes = (ord(char) - _PRIVATE_USE if ord(char) >> 8 == 0xF0 else ord(char) for char in spaced)
    return "".join(chr(dingbats.get((font, code), code)) for code in codes).translate(_USUAL_SIGNS)
