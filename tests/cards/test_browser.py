"""Rendered pages in headless Chromium: $TAV_CHROMIUM, or the one on PATH."""

import json
import os
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

import card_making as make
from card_making import card

CHROMIUM = os.environ.get("TAV_CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed.")
expect.set_options(timeout=30_000)

CHAT, MESSAGE = '["chat",""]', '["message","current"]'
COUNTER = """```html
<p id="count"></p>
<button onclick="insertOrAssignVariables({count: now() + 1}); draw()">More</button>
<script>
const now = () => getVariables().count ?? 0;
const draw = () => count.textContent = now();
draw();
</script>
```"""


@pytest.fixture(scope="module")
def browser():
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=CHROMIUM) as it,
    ):
        yield it


@pytest.fixture
def show(browser, tav):
    """Render a card and open it."""
    with browser.new_context() as context:

        def show(source, *options, width=1200):
            tav("card", "render", tav.write("card", source), "-o", "a.html", "--force", *options)
            page = context.new_page()
            page.set_viewport_size({"width": width, "height": 800})
            page.goto((tav.cwd / "a.html").as_uri())
            return page

        yield show


class Listener(ThreadingHTTPServer):
    """Notes every connection and datagram, even those that never make a request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.paths.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(make.image())

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.host, self.paths, self.connections = f"127.0.0.1:{self.server_port}", [], 0
        self.udp = socket.socket(type=socket.SOCK_DGRAM)
        self.udp.bind(("127.0.0.1", 0))
        self.udp.setblocking(False)

    def verify_request(self, *_):
        self.connections += 1
        return True


@pytest.fixture
def server():
    with Listener() as listener, listener.udp:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        yield listener
        listener.shutdown()


def cover(page, index=0):
    """A frame of the greeting on show, once it has loaded."""
    element = page.locator(".greeting:not([hidden]) iframe").nth(index)
    frame = element.element_handle().content_frame()
    frame.wait_for_function("window.getVariables && document.readyState === 'complete'")
    return frame


def restore(page, content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    page.set_input_files("#restore", {"name": "a.json", "mimeType": "text/plain", "buffer": data})


def test_a_covers_script_runs_and_its_variables_are_backed_up_and_restored(show):
    page = show(card(first_mes=f"Hello.\n{COUNTER}"))
    frame = page.frame_locator("iframe")
    for _ in range(2):
        frame.get_by_text("More").click()
    page.get_by_text("Variables", exact=True).click()
    page.wait_for_function("document.querySelector('textarea').value.includes('\"count\": 2')")
    with page.expect_download() as download:
        page.get_by_text("Back up").click()
    saved = download.value.path().read_bytes()
    assert json.loads(saved) == {"version": 1, "greeting": 1, "scopes": {CHAT: {"count": 2}}}

    page.reload()
    expect(frame.locator("#count")).to_have_text("2")
    page.get_by_text("Variables", exact=True).click()
    page.get_by_text("Reset").click()
    expect(frame.locator("#count")).to_have_text("0")
    restore(page, saved)
    expect(frame.locator("#count")).to_have_text("2")
    page.fill("textarea", json.dumps({"version": 1, "scopes": {CHAT: {"count": 7}}}))
    page.get_by_text("Apply edits").click()
    expect(frame.locator("#count")).to_have_text("7")


def test_a_backup_holds_a_mebibyte_and_a_bad_one_changes_nothing(show):
    page = show(card(first_mes=COUNTER))
    count = page.frame_locator("iframe").locator("#count")

    def of_size(size):
        scopes = {CHAT: {"count": 5, "pad": ""}}
        scopes[CHAT]["pad"] = "x" * (size - len(json.dumps(scopes, separators=(",", ":"))))
        return {"version": 1, "scopes": scopes}

    for bad, said in [
        (of_size(2**20 + 1), "1 MiB"),
        ({"version": 1, "scopes": {CHAT: {"a": [{"__proto__": {}}]}}}, "__proto__"),
        ({"version": 1, "scopes": {"chat": {}}}, "is not a scope"),
        ({"version": 1, "scopes": {CHAT: []}}, "must be an object"),
        ({"version": 2, "scopes": {}}, "version 1"),
        (b"{", "JSON"),
    ]:
        restore(page, bad)
        expect(page.locator("#notice")).to_contain_text(said)
        expect(count).to_have_text("0")
    restore(page, of_size(2**20))
    expect(count).to_have_text("5")
    with pytest.raises(Exception, match="1 MiB"):
        cover(page).evaluate("insertVariables({more: 1})")


def test_the_variable_api(show):
    page = show(card(first_mes="{{setvar::hp::9}}<div>1</div>\n```html\n2\n```"))
    first, second = cover(page), cover(page, 1)
    for code, wanted in [
        ("getVariables()", {"hp": "9"}),
        ("replaceVariables({a: {b: [1, 2], c: 1}})", {"a": {"b": [1, 2], "c": 1}}),
        ("insertOrAssignVariables({a: {b: [3]}})", {"a": {"b": [3], "c": 1}}),
        ("TavernHelper.insertVariables({a: {c: 2, d: 2}})", {"a": {"b": [3], "c": 1, "d": 2}}),
        ("deleteVariable('a.b').variables", {"a": {"c": 1, "d": 2}}),
        ("updateVariablesWith(async (old) => old.a)", {"c": 1, "d": 2}),
        ("replaceVariables({c: 3}, {type: 'message', message_id: -1})", {"c": 3}),
        ("getVariables().c = 0, getAllVariables()", {"c": 3, "d": 2}),
        ("localStorage.setItem('a', 1), localStorage.getItem('a')", "1"),
    ]:
        assert first.evaluate(code) == wanted, code
    second.wait_for_function("getAllVariables().c === 3 && getVariables().c === 1")


def test_greetings_flip_by_button_key_and_cover_and_share_all_but_their_own_variables(show):
    alternates = ["Second, *at last*.", "<b>Third</b>"]
    page = show(card(first_mes="<b>First</b>", alternate_greetings=alternates))
    cover(page).evaluate(
        """replaceVariables({name: 'Sam'}); replaceVariables({own: 1}, {type: 'message'});
        setChatMessages([{message_id: 0, swipe_id: 2}])"""
    )
    expect(page.locator("#position")).to_have_text("3 / 3")
    assert cover(page).evaluate("getAllVariables()") == {"name": "Sam"}
    page.get_by_label("Previous greeting").click()
    expect(page.locator(".greeting:visible")).to_have_text("Second, at last.")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#label")).to_have_text("First message")
    assert cover(page).evaluate("getAllVariables()") == {"name": "Sam", "own": 1}


def test_a_cover_cannot_reach_the_page_or_another_cover(show):
    page = show(card(first_mes="```html\n1\n```\n```html\n2\n```"))
    frame, address = cover(page), page.url
    for code in [
        "parent.document.title",
        "parent.localStorage.length",
        "parent.location.href",
        "parent.frames[1].document.title",
        "document.cookie",
        "top.location = 'about:blank'",
    ]:
        with pytest.raises(Exception, match="SecurityError"):
            frame.evaluate(code)
    seen = frame.evaluate("[origin, frameElement, open('about:blank'), document.baseURI]")
    assert seen == ["null", None, None, "about:srcdoc"]
    frame.evaluate("parent.postMessage({action: 'notice', text: '<img src=x>'}, '*')")
    expect(page.locator("#notice")).to_have_text("The card says: <img src=x>")
    assert page.url == address


def test_text_outside_the_frames_stays_text(show):
    text = "\"'></title></script></textarea><img src=x onerror=document.title=1>$name"
    texts = dict.fromkeys(("name", "creator", "character_version", "description"), text)
    lore = make.book(make.entry(text, content=text))
    greeting = f"`{text}` [a](javascript:alert(1)) ![{text[:3]}](x) <mood>calm</mood>"
    page = show(card(**texts, tags=[text], character_book=lore, first_mes=greeting))
    assert page.title() == page.inner_text("h1") == page.inner_text(".tags") == text
    assert page.locator(".source").all_text_contents() == [text, text]
    assert page.inner_text(".greeting").endswith("<mood>calm</mood>")
    counts = [page.locator(name).count() for name in ("img", "script", "iframe", "a[href]")]
    assert counts == [1, 2, 0, 0]


def test_nothing_is_loaded_from_the_network(show, server):
    url = f"http://{server.host}"
    loading = f"""
    <link rel="preconnect" href="{url}"><link rel=stylesheet href="{url}/a"><img src="{url}/b">
    <link rel="prefetch" href="{url}/c"><script src="{url}/d"></script><video src="{url}/e"></video>
    <iframe src="{url}/f"></iframe><object data="{url}/g"></object><embed src="{url}/h">
    <style>@import "{url}/i"; @font-face {{font-family: f; src: url({url}/j)}}
    body {{font-family: f; background: url({url}/k)}}</style>Text"""
    scripts = [
        f"fetch('{url}/l')",
        f"navigator.sendBeacon('{url}/m')",
        f"new WebSocket('ws://{server.host}/n')",
        f"new EventSource('{url}/o')",
        f"import('{url}/p')",
        f"new Worker(URL.createObjectURL(new Blob([`fetch('{url}/q')`])))",
        f"open('{url}/r')",
        f"onload = () => document.write('<img src={url}/t>')",
        f"""const link = document.createElement('link');
        link.rel = 'preconnect'; link.href = '{url}'; document.head.append(link)""",
        f"""const peer = new RTCPeerConnection(
          {{iceServers: [{{urls: 'stun:127.0.0.1:{server.udp.getsockname()[1]}'}}]}});
        peer.createDataChannel(''); peer.setLocalDescription()""",
    ]
    covers = [
        loading,
        f'<meta http-equiv="refresh" content="0; url={url}/u">',
        f'<form action="{url}/v"></form><script>document.forms[0].submit()</script>',
        f'<a href="{url}/w" ping="{url}/x">a</a><script>document.links[0].click()</script>',
        *(f"<script>{code}</script>" for code in scripts),
    ]
    greeting = f"![a]({url}/y)\n" + "".join(f"```html\n{html}\n```\n" for html in covers)
    page = show(card(first_mes=greeting, creator_notes=f'<img src="{url}/z">'))
    expect(page.locator("#blocked")).to_contain_text(server.host)
    page.wait_for_timeout(1500)
    assert (server.paths, server.connections) == ([], 0)
    with pytest.raises(BlockingIOError):
        server.udp.recv(1)


def test_a_cover_that_navigates_or_nests_a_frame_sends_no_request(show, server):
    # Chromium opens a connection for these before it refuses them. The manual says so.
    url = f"http://{server.host}"
    nest = "document.documentElement.appendChild(document.createElement('iframe'))"
    scripts = [f"location = '{url}/a'", f"{nest}.src = '{url}/b'"]
    page = show(card(first_mes="".join(f"```html\n<script>{s}</script>\n```\n" for s in scripts)))
    while (
        sum(frame.url.startswith("chrome-error") for frame in page.frames) + len(server.paths) < 2
    ):
        page.wait_for_event("framenavigated")
    assert server.paths == []


def test_an_allowed_host_is_loaded_and_no_other(show, server):
    url = f"http://{server.host}"
    source = card(first_mes=f"![a]({url}/page)\n```html\n<img src={url}/frame>\n```")
    with Listener() as other, other.udp:
        cover(show(source, "--allow-host", other.host))
    assert server.connections == 0
    cover(show(source, "--allow-host", server.host))
    assert sorted(server.paths) == ["/frame", "/page"]


def test_a_phone_needs_no_sideways_scrolling_and_frames_fit_their_content(show):
    covers = [
        "<div style='height: 90px'></div>",
        "<div style='height: 1500px'></div>",
        "<body style='min-height: 100vh; padding: 10px'>Tall</body>",
        "<div style='position: fixed; inset: 0'>Afloat</div>",
    ]
    greeting = "x" * 300 + "\n" + "".join(f"```html\n{html}\n```\n" for html in covers)
    lore = make.book(make.entry("y" * 300))
    page = show(card(name="N" * 99, first_mes=greeting, character_book=lore), width=360)
    heights = "[...document.querySelectorAll('iframe')].map((it) => it.offsetHeight).join()"
    for frame in page.locator("iframe").all():
        frame.scroll_into_view_if_needed()
        page.wait_for_timeout(200)
    page.wait_for_function(f"{heights} === '90,1500,500,480'")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_cover_has_forms_the_cards_pictures_and_readable_text(show):
    html = """<form style="background: #fff" onsubmit="triggerSlash('/send Hi')">
    <img src="embeded://a/joy.png"><button>Go</button></form>"""
    page = show(make.rich_charx(first_mes=html))
    frame = cover(page)
    assert frame.evaluate("document.images[0].naturalWidth") == 12
    expect(frame.locator("form")).to_have_css("color", "rgb(27, 27, 27)")
    frame.click("button")
    expect(page.locator("#notice")).to_contain_text("/send Hi")


def test_an_mvu_status_bar_shows_the_greetings_variables_with_jquery_and_lodash(show):
    bar = """```html
<b>{{get_message_variable::stat_data.hp}}</b><p></p><script type="module">
await waitGlobalInitialized('Mvu');
$(errorCatched(() => $('p').text(_.get(getAllVariables(), 'stat_data.hp'))));
</script>
```"""
    script = {"findRegex": "<StatusPlaceHolderImpl/>", "replaceString": bar, "placement": [2]}
    source = card(
        alternate_greetings=["Ouch. <UpdateVariable>_.set('hp', 4);</UpdateVariable>"],
        character_book=make.book(make.entry(comment="[InitVar]", content="hp: 9")),
        extensions={
            "regex_scripts": [script | {"markdownOnly": True}],
            "tavern_helper": {"variables": {"theme": "sea"}},
        },
    )
    page = show(source)
    expect(cover(page).locator("p")).to_have_text("9")
    page.get_by_label("Next greeting").click()
    expect(cover(page).locator("p")).to_have_text("4")
    expect(cover(page).locator("b")).to_have_text("4")
    assert cover(page).evaluate("getVariables({type: 'character'})") == {"theme": "sea"}


def test_a_titled_panel_is_folded_until_it_is_opened(show):
    content = "@@iframe Bag & <b>\n<div style='height: 90px'><%= 6 * 7 %></div>"
    panel = make.entry(comment="[RENDER:AFTER]", content=content, enabled=False, constant=True)
    page = show(card(first_mes="Hello.", character_book=make.book(panel)), width=390)
    frame = page.locator(".cover")
    expect(frame).to_be_hidden()
    page.get_by_text("Bag & <b>", exact=True).click()
    expect(frame.content_frame.locator("div")).to_have_text("42")
    expect(frame).to_have_css("height", "90px")
