"""A package becomes the bytes of a container. The same package always gives the same bytes."""

from collections.abc import Callable
from typing import IO

from tavkit.base import jsonio, limits
from tavkit.base.errors import Finding, Report, TavError
from tavkit.base.jsonio import Json
from tavkit.cards import fields, images, layout, placing, png
from tavkit.cards.package import Package, too_large, whole_image
from tavkit.cards.specs import as_spec, as_written


def write(out: IO[bytes], package: Package, container: str, spec: str, report: Report) -> None:
    """Write a card as png, json, yaml or charx, to a stream that can seek."""
    for index, name in package.missing().items():
        message = f"the card does not hold {name}"
        report(Finding("missing-asset", message, pointer=f"/data/assets/{index}"))
    if container == "charx":
        if spec == "v1":
            raise TavError("a CHARX cannot hold a V1 card", hint="Choose --spec v2 or v3")
        package = placing.in_archive(package, report)
        # Without the list of its assets, an archive would have no portrait, whatever its spec.
        listed = {"assets": package.assets} if "assets" in package.card["data"] else {}
        card = fields.with_data(package.card, **dict.fromkeys(listed, ()))
        document = fields.with_data(as_spec(card, spec, report), **listed)
    else:
        if spec != "v3":
            package = placing.portrait_only(package, spec.upper(), report)
        if container == "png":
            package = placing.in_png(package, report)
        else:
            package = placing.in_text(package, container.upper(), report)
        document = as_spec(package.card, spec, report)
    _WRITERS[container](out, document, package)


def rewrite(out: IO[bytes], package: Package, old: Callable[[], bytes], report: Report) -> None:
    """Write a changed card as it was found: the same container, dialect, picture and files.

    `old` gives the file's present bytes.
    """
    check_rewritable(package)
    document = as_written(package.card, package.document, report)
    if package.container in ("json", "yaml") and "_source" in package.document:
        document["_source"] = package.document["_source"]  # A saved record keeps its link.
    if package.container == "json":
        out.write(layout.json_like(old(), document))
    elif package.container == "yaml":
        out.write(layout.yaml_like(old(), document, report))
    else:
        _WRITERS[package.container](out, document, package)


def check_rewritable(package: Package) -> None:
    if package.container == "byaf":
        hint = "Convert it with `tav card export` first"
        raise TavError("BYAF can be read but not written", hint=hint)


def _write_png(out: IO[bytes], document: Json, package: Package) -> None:
    assert package.image
    cards = {"chara": _stored(document)}
    if document.get("spec") == fields.V3["spec"]:
        cards = {"chara": _stored(document | fields.V2), "ccv3": cards["chara"]}
    png.write(out, images.as_png(package.image), cards, package.files)


def _write_charx(out: IO[bytes], document: Json, package: Package) -> None:
    from tavkit.cards import archive

    out.writelines(package.image() if package.image else ())
    archive.write(out, _stored(document), package.files)


def _write_webp(out: IO[bytes], document: Json, package: Package) -> None:
    from tavkit.cards import webp

    assert package.image
    out.write(webp.with_card(whole_image(package.image), _stored(document)))


def _write_json(out: IO[bytes], document: Json, package: Package) -> None:
    out.write(jsonio.dumps(document, indent=True) + b"\n")


def _write_yaml(out: IO[bytes], document: Json, package: Package) -> None:
    from tavkit.base import yamlio

    out.write(yamlio.dumps(document).encode())


def _stored(document: Json) -> bytes:
    if len(stored := jsonio.dumps(document)) > limits.CARD_BYTES:
        raise too_large("the card", limits.CARD_BYTES)
    return stored


_WRITERS: dict[str, Callable[[IO[bytes], Json, Package], None]] = {
    "png": _write_png,
    "charx": _write_charx,
    "webp": _write_webp,
    "json": _write_json,
    "yaml": _write_yaml,
}
