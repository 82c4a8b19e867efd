"""Input past a limit is refused, and large input is converted, both in little memory."""

import json
import resource
import struct
import sys
import zipfile
import zlib

import pytest

import card_making as make
from running import memory_cap

MB = 2**20

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Other systems ignore the cap.")


def capped(megabytes):
    return {"preexec_fn": memory_cap(megabytes)}


def deflated_zeros(megabytes):
    packer = zlib.compressobj()
    first, block = (packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + block * (megabytes - 1)


def declaring(size, members):
    """An archive whose members, but for the first, claim to inflate to `size`."""
    head, first, *rest = make.archive(members).split(b"PK\1\2")
    claims = [row[:20] + struct.pack("<I", size) + row[24:] for row in rest]
    return b"PK\1\2".join([head, first, *claims])


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
FEWER_ALIASES = ALIASES.partition("a6:")[0]
SPECKS = b'{"name": "M", "x": [' + b"[]," * 1_000_000 + b"0]}"
TOO_MUCH = {
    "chunk": make.png(make.chunk(b"zTXt", b"chara\0\0" + deflated_zeros(2000))),
    "values": make.png(make.chunk(b"zTXt", b"chara\0\0" + zlib.compress(SPECKS))),
    "values in an archive": make.archive({"card.json": SPECKS}),
    "card.json": declaring(2000 * MB, {"x": b"", "card.json": make.card()}),
    "member": declaring(2000 * MB, {"card.json": make.card(), "a": b""}),
    "archive": declaring(500 * MB, {"card.json": make.card()} | dict.fromkeys("abcde", b"")),
    "nesting": b'{"name": "M", "x": ' + b"[" * 100_000,
    "nesting in a PNG": make.png(make.chunk(b"tEXt", b"chara\0" + b'{"a":' * 100_000)),
    "aliases": f"name: M\na0: &a0 x\n{ALIASES}".encode(),
    "aliases in many documents": f"---\nname: M\na0: &a0 x\n{FEWER_ALIASES}".encode() * 1000,
    "scenarios": make.archive(
        {"manifest.json": {"characters": ["c"], "scenarios": list("123")}, "c": {"name": "M"}}
        | dict.fromkeys("123", b"{}".ljust(22 * MB))
    ),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_input_past_a_limit_is_refused(tav, name):
    said = tav.fails("card", "import", tav.write("big", TOO_MUCH[name]), **capped(1024))
    assert "big: " in said and ("limit" in said or "levels deep" in said)


def test_a_card_nested_up_to_the_limit_still_converts(tav):
    deep = json.loads("[" * 240 + "]" * 240)
    tav("card", "unpack", tav.write("a.json", make.card(extensions={"x": deep})), "a")
    tav("card", "pack", "a", "-o", "a.png")
    assert tav("card", "diff", "a.json", "a.png") == [[]]
    assert tav("card", "dedupe", "a.json", "a.png")[0]["keep"] == "a.png"


def test_an_asset_larger_than_the_memory_moves_through_every_container(tav):
    document = make.card(assets=[make.asset("film", "embeded://film.mp4", "other", "mp4")])
    with zipfile.ZipFile(tav.cwd / "a.charx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as out:
        out.writestr("card.json", json.dumps(document))
        out.writestr("film.mp4", bytes(100 * MB))
    tav("card", "export", "a.charx", "-o", "a.png", **capped(100))
    tav("card", "export", "a.png", "-o", "b.charx", **capped(100))
    assert b"film.mp4" in tav.run("card", "export", "b.charx", **capped(100)).stderr
    before, after = (
        zipfile.ZipFile(tav.cwd / name).getinfo("film.mp4") for name in ("a.charx", "b.charx")
    )
    assert (after.CRC, after.file_size) == (before.CRC, before.file_size)
    (tav.cwd / "a.png").unlink()


def test_a_full_disk_leaves_the_card_as_it_was(tav):
    path = tav.write("a.png", make.png_card())
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))}
    assert "a.png" in tav.fails("card", "patch", path, "--set", "name=V", "--in-place", **full)
    tav.fails("card", "unpack", path, "mira", **full)
    assert [(p.name, p.read_bytes()) for p in tav.cwd.iterdir()] == [("a.png", make.png_card())]
