"""Cards and their containers, made without tavkit."""

import base64
import io
import json
import random
import struct
import zipfile
import zlib

from PIL import Image

PROSE = (
    "Mira keeps the lighthouse at the end of the causeway. She counts ships, mends the lamp and "
    "writes down every storm in a book that nobody else may read. Strangers get tea and questions."
)


def entry(key="buoy", **fields):
    plain = {"keys": [key], "content": f"All about the {key}.", "extensions": {}, "enabled": True}
    return plain | {"insertion_order": 100, "use_regex": False} | fields


def book(*entries):
    return {"entries": list(entries), "extensions": {}}


def card(**data):
    """A V3 card that lint has nothing to say about."""
    empty = "personality scenario mes_example creator_notes system_prompt creator character_version"
    plain = {"name": "Mira", "description": PROSE, "first_mes": "Mind the steps, {{user}}."}
    plain |= dict.fromkeys([*empty.split(), "post_history_instructions"], "")
    plain |= {"alternate_greetings": [], "group_only_greetings": [], "tags": [], "extensions": {}}
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": plain | data}


def asset(name, uri, kind="emotion", ext="png"):
    return {"type": kind, "uri": uri, "name": name, "ext": ext}


def image(seed=0, kind="PNG", size=(12, 16), **options):
    out = io.BytesIO()
    noise = random.Random(seed).randbytes(3 * size[0] * size[1])
    Image.frombytes("RGB", size, noise).save(out, kind, **options)
    return out.getvalue()


def pixels(data):
    return Image.open(io.BytesIO(data)).convert("RGB").tobytes()


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def encoded(document):
    return base64.b64encode(json.dumps(document).encode())


def text(keyword, document):
    return chunk(b"tEXt", keyword.encode() + b"\0" + encoded(document))


def png(*chunks, picture=None):
    picture = picture or image()
    return picture[:-12] + b"".join(chunks) + picture[-12:]


def png_card(document=None, **options):
    return png(text("ccv3", document or card()), **options)


def chunks_of(data):
    """The (kind, body) of each chunk, whose CRC must be right."""
    found, at = [], 8
    while at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        found.append((kind, data[at + 8 : at + 8 + length]))
        assert data[at : at + 12 + length] == chunk(*found[-1])
        at += 12 + length
    return found


def cards_in(data):
    pairs = (body.split(b"\0", 1) for kind, body in chunks_of(data) if kind == b"tEXt")
    wanted = (pair for pair in pairs if pair[0] in (b"chara", b"ccv3"))
    return {keyword.decode(): json.loads(base64.b64decode(value)) for keyword, value in wanted}


def archive(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in members.items():
            data = content if isinstance(content, bytes) else json.dumps(content)
            zipped.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def rich_charx(**data):
    """A portrait, a sprite, and a member that no asset names."""
    assets = [asset("main", "embeded://a/me.png", "icon"), asset("joy", "embeded://a/joy.png")]
    members = {"a/me.png": image(1), "a/joy.png": image(2), "module.risum": b"\x6f\0scripts"}
    return archive({"card.json": card(assets=assets, **data)} | members)


def webp(comment, nested=False):
    exif = Image.Exif()
    (exif.get_ifd(0x8769) if nested else exif)[0x9286] = comment
    return image(3, "WEBP", exif=exif.tobytes(), lossless=True)


def byaf():
    scenario = {
        "narrative": "{character} meets {user}.",
        "formattingInstructions": "Be brief.",
        "firstMessages": [{"text": "Hello."}],
        "exampleMessages": [{"text": "#{user}: Hi\n#{character}: Ho"}],
        "messages": [{"text": "a private chat"}],
        "temperature": 0.7,
    }
    character = {"name": "Bo", "persona": "Rows.", "isNSFW": False, "images": [{"path": "a.jpg"}]}
    return archive(
        {
            "manifest.json": {"characters": ["c/c.json"], "scenarios": ["1.json", "2.json"]},
            "c/c.json": character | {"loreItems": [{"key": "oar, boat", "value": "Ash wood."}]},
            "c/a.jpg": image(4, "JPEG"),
            "1.json": scenario,
            "2.json": {"firstMessages": [{"text": "Again?"}]},
        }
    )
