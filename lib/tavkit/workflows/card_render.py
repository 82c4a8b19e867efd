"""A card becomes a page. Each greeting is shown as the first message of a new chat would be."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from importlib import resources

from tavkit.base.errors import Report, TavError, naming
from tavkit.base.jsonio import Json
from tavkit.cards.fields import at
from tavkit.cards.package import Package
from tavkit.cards.page.building import Greeting, Page
from tavkit.cards.page.network import Network
from tavkit.config import Config
from tavkit.macros.engine import Macros
from tavkit.scene import Scene
from tavkit.scripts.runner import AI_OUTPUT, Scripts
from tavkit.templates import messages
from tavkit.workflows.card_files import with_files
from tavkit.workflows.scenes import make_scene

# A scope of a scene's variables: its name in a frame.
_SCOPES = {"global": "global", "local": "chat", "message": "message"}


def render(
    package: Package, setting: Json, network: Network, config: Config, report: Report
) -> bytes:
    """`setting` is a scene record without the card: persona, preset, scripts, seed and so on."""
    scene = make_scene(setting | {"card": package.card}, config, report)
    with with_files(package, if_reachable=True) as whole:
        page = Page(whole, network, report)
        greetings = []
        for label, place, text in _greetings(package.card["data"]):
            with naming(place=place):
                fresh = replace(scene, variables=deepcopy(scene.variables))
                greetings.append(_shown(fresh, label, text, page.markdown))
        return page.html(greetings, scene.persona["name"], _page_file, _library)


def _greetings(data: Json) -> Iterator[tuple[str, str, str]]:
    """Yield (label, pointer, text). As in SillyTavern, an empty first message gives way."""
    if data["first_mes"] or not data["alternate_greetings"]:
        yield "First message", "/data/first_mes", data["first_mes"]
    for key, label in (("alternate_greetings", "Alternate"), ("group_only_greetings", "Group")):
        for index, text in enumerate(data[key]):
            yield f"{label} greeting {index + 1}", f"/data/{key}/{index}", text


def _shown(scene: Scene, label: str, text: str, markdown: Callable[[str], str]) -> Greeting:
    macros = Macros(scene)
    text = macros.expand(Scripts(macros).apply(text, AI_OUTPUT))
    try:
        stored, shown, scopes = messages.greeting(scene, text, markdown=markdown)
    except TavError as error:
        error.hint = error.hint or "--set templates=false shows the card without running them"
        raise
    variables = {name: found for key, name in _SCOPES.items() if (found := scopes.get(key))}
    own = at(scene.card, "data", "extensions", "tavern_helper", "variables")
    if own and isinstance(own, dict):
        variables["character"] = own
    return Greeting(label, stored, shown, variables)


def _page_file(name: str) -> str:
    return resources.files("tavkit.cards.page").joinpath(name).read_text("utf-8")


def _library(name: str) -> str:
    return resources.files("tavkit.engines").joinpath(f"bundles/{name}.js").read_text("utf-8")
