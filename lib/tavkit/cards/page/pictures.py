"""The card's own pictures as data: URIs, so that the page needs no other file."""

import colorsys
import io
import re
from urllib.parse import unquote

from tavkit.base import limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.cards import images
from tavkit.cards.package import Blob, Package, member_name, whole_image, within

_PORTRAIT_SIZE = (720, 1440)  # Twice the room that it has on the page.
_ADDRESS = r"""(?i)(?:embedd?ed://|__asset:)[^\s"'`<>()\\]+|ccdefault:"""
# RisuAI names an asset in a macro. The first four show it, and the others give its address.
_RISU = r"(?i)\{\{(?:(img|image|asset|emotion)|raw|path)::([^{}]+)\}\}"


class Pictures:
    def __init__(self, package: Package, report: Report) -> None:
        self._package, self._report, self._room = package, report, limits.PAGE_ASSET_BYTES
        self._named = {str(asset.get("name")).lower(): asset for asset in package.assets[::-1]}
        try:
            self.portrait, self.hue = _portrait(package.portrait() or self._placeholder())
        except TavError as error:
            report(Finding("no-portrait", f"the portrait is left out: {error.cause}"))
            self.portrait, self.hue = _portrait(self._placeholder())

    def without_macros(self, text: str) -> str:
        """A text with plain addresses in place of RisuAI's macros for assets."""

        def plain(found: re.Match[str]) -> str:
            if (asset := self._named.get(found[2].strip().lower())) is None:
                return found[0]
            uri = str(asset.get("uri")).replace(" ", "%20")
            return f"![]({uri})" if found[1] else uri

        return re.sub(_RISU, plain, text)

    def inlined(self, html: str) -> str:
        return re.sub(_ADDRESS, lambda found: self.address(found[0]) or found[0], html)

    def address(self, uri: str) -> str | None:
        """The data: URI of a picture that the card holds."""
        if uri.startswith("data:"):
            return uri
        blob = self._package.files.get(member_name({"uri": unquote(uri)}) or "")
        if not (blob := self._package.portrait() if uri == "ccdefault:" else blob):
            return None
        if (data := within(blob, self._room) if self._room else None) is None:
            if self._room:
                limit = f"{limits.PAGE_ASSET_BYTES // limits.MB} MB"
                self._report(Finding("not-held", f"a page holds only the first {limit} of assets"))
            self._room = 0
            return None
        self._room -= len(data)
        return images.data_uri(data)

    def _placeholder(self) -> Blob:
        return images.placeholder(self._package.card["data"]["name"])


def _portrait(blob: Blob) -> tuple[str, int]:
    """A portrait at the size of the page and without its metadata, and its prevailing hue."""
    from PIL import Image, ImageOps

    with images.decoded(whole_image(blob)) as opened:
        image = ImageOps.exif_transpose(opened).convert("RGBA")
        image.thumbnail(_PORTRAIT_SIZE, Image.Resampling.BICUBIC)
        image.info.clear()
        image.save(out := io.BytesIO(), "WEBP", quality=85, method=1)
        red, green, blue = image.convert("RGB").resize((1, 1), Image.Resampling.BOX).tobytes()
    return images.data_uri(out.getvalue()), round(360 * colorsys.rgb_to_hsv(red, green, blue)[0])
