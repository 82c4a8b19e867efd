"""Moves a card's pictures and files to where a container keeps them, and points its assets there.

Each function gives a new package. What the container has no place for is reported by name.
"""

import itertools
from collections.abc import Callable
from functools import partial

from tavkit.base import limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.cards import fields, images, png
from tavkit.cards.names import Names, fits_archive, safe_part
from tavkit.cards.package import (
    IN_ARCHIVE,
    IN_PNG,
    OWN_IMAGE,
    Blob,
    Package,
    digest,
    head,
    member_name,
    within,
)

_MAIN_ICON = {"type": "icon", "uri": OWN_IMAGE, "name": "main", "ext": "png"}


def without_assets(package: Package) -> Package:
    """The text alone. Assets on the web stay, since they are only text."""
    kept = [a for a in package.assets if member_name(a) is None and not package.blob(a)]
    return _with_assets(package, kept)._replace(image=None, files={})


def with_portrait(package: Package, image: Blob) -> Package:
    """The package with a PNG in place of its portrait."""
    return _without_icon_file(package)._replace(image=image)


def portrait_only(package: Package, target: str, report: Report) -> Package:
    """For the specs without `assets`. In V2, Risu's extension still points to files of its own."""
    texts = fields.strings(package.card["data"]["extensions"] if target == "V2" else {})
    used = {member_name({"uri": text}) for _, text in texts if text.startswith(IN_PNG)}
    kept = {name: blob for name, blob in package.files.items() if name in used}
    _not_held(report, target, list(fields.without(_without_icon_file(package).files, kept)))
    return package._replace(image=package.portrait(), files=kept)


def in_png(package: Package, report: Report) -> Package:
    portrait = package.portrait()
    if portrait and package.image not in (None, portrait):
        _not_held(report, "PNG", ["the JPEG in front of the archive"])
    if portrait and portrait is not package.image and images.kind_of(head(portrait)) == "png":
        package = _without_icon_file(package)
    image = _converted(portrait) if portrait else images.placeholder(package.card["data"]["name"])
    unlisted = package.unlisted()
    lost = [name for name in unlisted if not png.fits_keyword(name)]
    _not_held(report, "PNG", lost)
    package = package._replace(image=image, files=fields.without(package.files, lost))
    if package.container != "png" and (stowed := package.unlisted()):
        message = "other apps will not find these in a PNG, though tav keeps them for a CHARX"
        report(Finding("stowed", f"{message}: {', '.join(stowed)}"))
    numbers = (name for name in map(str, itertools.count(1)) if name not in package.files)
    return _renamed(package, lambda name: name if png.fits_keyword(name) else next(numbers), IN_PNG)


def _converted(portrait: Blob) -> Blob:
    try:
        return images.as_png(portrait)
    except TavError as error:
        error.hint = "Give another with --avatar"
        raise error.inside("the portrait") from None


def in_archive(package: Package, report: Report) -> Package:
    """Every asset as a member. `image` is left only if it is a JPEG to put in front."""
    names = Names("card.json")
    package = _with_member_names(package, names, report)
    files, assets, icon = dict(package.files), package.assets, package.icon()

    def stored(asset: Json, blob: Blob) -> Json:
        files[path := names.claim(_usual_path(asset))] = blob
        return asset | {"uri": IN_ARCHIVE + path}

    image, held = package.image, package.blob(icon or {})
    is_preview = package.container == "charx" and image and images.kind_of(head(image)) == "jpg"
    if image and not (held and (is_preview or digest(images.as_png(held)) == digest(image))):
        own = _MAIN_ICON | {"ext": images.kind_of(head(image)) or "png"}
        if icon is None:
            assets.insert(0, stored(own, image))
        elif not held and (icon.get("uri") == OWN_IMAGE or member_name(icon) is not None):
            assets[assets.index(icon)] = stored(icon | {"ext": own["ext"]}, image)
        else:
            assets.append(stored(own | {"name": "portrait"}, image))
    for index, asset in enumerate(assets):
        if member_name(asset) is None and (inline := package.blob(asset)):
            assets[index] = stored(asset, inline)
    return _with_assets(package, assets)._replace(image=image if is_preview else None, files=files)


def _with_member_names(package: Package, names: Names, report: Report) -> Package:
    # A PNG knows its assets by bare numbers, which make poor names for files.
    numbered = {name: a for a in package.assets if (name := member_name(a) or "").isdigit()}
    kept = {name for name in package.files if name not in numbered and fits_archive(name)}
    for name in sorted(kept):
        names.claim(name)

    def rename(name: str) -> str:
        if name in numbered:
            return names.claim(_usual_path(numbered[name]))
        return name if name in kept else _claimed(names, report, name)

    return _renamed(package, rename, IN_ARCHIVE)


def _usual_path(asset: Json) -> str:
    kind, name, extension = (safe_part(str(asset.get(key))) for key in ("type", "name", "ext"))
    return f"assets/{kind}/image/{name}.{extension}"


def in_text(package: Package, target: str, report: Report) -> Package:
    """Assets as data: URIs, as far as the limit allows."""
    lost = (["the portrait"] if package.image else []) + package.unlisted()
    room, assets = limits.INLINE_BYTES, []
    for asset in package.assets:
        name = member_name(asset)
        if name is not None and name in package.files:
            if (data := within(package.files[name], room)) is None:
                lost.append(name)
            else:
                room -= len(data)
                asset = asset | {"uri": images.data_uri(data)}
        assets.append(asset)
    _not_held(report, target, lost)
    return _with_assets(package, assets)._replace(image=None, files={})


def in_folder(package: Package, report: Report) -> Package:
    if package.image and package.image is not package.portrait():
        _not_held(report, "A folder", ["the JPEG in front of the archive"])
        package = package._replace(image=None)
    return _renamed(package, partial(_claimed, Names(), report), None)


def _claimed(names: Names, report: Report, name: str) -> str:
    if (safe := names.claim(name)) != name:
        report(Finding("renamed", f"is not safe as a path; stored as {safe}", pointer=name))
    return safe


def _renamed(package: Package, rename: Callable[[str], str], prefix: str | None) -> Package:
    """Give the files new names. Without a `prefix`, only the URIs that have to change do."""
    new = {name: rename(name) for name in package.files}
    assets = package.assets
    for index, name in enumerate(map(member_name, package.assets)):
        if name is not None and name in new and (prefix or new[name] != name):
            assets[index] = assets[index] | {"uri": (prefix or IN_ARCHIVE) + new[name]}
    files = {new[name]: blob for name, blob in package.files.items()}
    return _with_assets(package, assets)._replace(files=files)


def _without_icon_file(package: Package) -> Package:
    """Point the main icon at the container's own picture, and drop the file that it had."""
    if (icon := package.icon()) is None:
        return package
    own = icon | {"uri": OWN_IMAGE, "ext": "png"}
    assets = [own if asset is icon else asset for asset in package.assets]
    return package.with_card(fields.with_data(package.card, assets=assets))


def _with_assets(package: Package, assets: list[Json]) -> Package:
    if assets == package.assets:
        return package
    return package._replace(card=fields.with_data(package.card, assets=assets))


def _not_held(report: Report, target: str, lost: list[str]) -> None:
    if lost:
        report(Finding("not-held", f"{target} cannot hold {', '.join(lost)}"))
