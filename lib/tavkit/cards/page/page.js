// The page: flips greetings, starts their frames, and keeps the variables.
// Whatever a frame posts is the card's word, so it is checked, and shown only as text.
(() => {
  const { LIMIT, MESSAGE, isObject, key, size, checked } = tavVariables;
  const TALLEST = 20000;
  const element = (id) => document.getElementById(id);
  const state = JSON.parse(element("state").textContent);
  const greetings = [...document.querySelectorAll(".greeting")];
  const frames = [...document.querySelectorAll(".cover")];
  const blocked = new Set();
  let shown = 0;
  let noticeTimer;

  // Variables. Each greeting has first values, and `written` lies over them. The scope of the
  // message belongs to its greeting, and the others are shared, as between the swipes of a chat.

  const STORED = `tavkit-card-${state.id}`;
  const messageOf = (index) => key("message", `greeting-${index + 1}`);
  let written = recalled();

  function recalled() {
    try {
      return checked(JSON.parse(localStorage.getItem(STORED)));
    } catch {
      return {};
    }
  }

  function renamed(scopes, from, to) {
    const { [from]: moved, ...rest } = scopes;
    return moved ? { ...rest, [to]: moved } : rest;
  }

  function scopes() {
    const first = Object.entries(state.greetings[shown]?.variables ?? {}).map(([type, values]) => [
      type === "message" ? MESSAGE : key(type),
      values,
    ]);
    return { ...Object.fromEntries(first), ...renamed(written, messageOf(shown), MESSAGE) };
  }

  function keep(changed) {
    written = changed;
    try {
      localStorage.setItem(STORED, JSON.stringify(written));
    } catch {
      // Storage is off or full. The variables last until the page is closed.
    }
  }

  const backup = () => ({ version: 1, greeting: shown + 1, scopes: scopes() });

  function showVariables() {
    const all = scopes();
    element("variables").hidden = !frames.length && !Object.keys(all).length;
    element("size").textContent = `${(size(all) / 1024).toFixed(1)} of ${LIMIT / 1024} KiB`;
    const text = element("backup-text");
    if (element("variables").open && document.activeElement !== text) {
      text.value = JSON.stringify(backup(), null, 2);
    }
  }

  async function restore(source) {
    try {
      // Indentation does not count towards the limit, so the text itself may be longer.
      if (source.size > 16 * LIMIT) throw new Error("variables are limited to 1 MiB");
      const saved = JSON.parse(await source.text());
      if (saved?.version !== 1) throw new Error("this is not a backup of version 1");
      const index = greetings[saved.greeting - 1] ? saved.greeting - 1 : shown;
      keep(renamed(checked(saved.scopes), MESSAGE, messageOf(index)));
      show(index);
      notify("The variables were restored.");
    } catch (error) {
      notify(`Nothing was restored: ${error.message}.`);
    }
  }

  function download() {
    const file = new Blob([JSON.stringify(backup())], { type: "application/json" });
    const link = document.createElement("a");
    Object.assign(link, { href: URL.createObjectURL(file), download: `${state.char}.variables.json` });
    link.click();
  }

  // Frames.

  const isShown = (frame) => !frame.closest("[hidden]");
  const script = (code) => `<script>${code.replace(/<(?=\/script|!--)/gi, "\\x3c")}<\/script>`;

  const GLOBALS = { lodash: "window._", jquery: "window.$ = window.jQuery" };
  const library = (name) =>
    script(`((module) => { ${state.libraries[name]}\n${GLOBALS[name]} = module.exports; })({});`);

  function start(frame) {
    const messages = state.greetings.map((greeting) => greeting.message);
    const given = { char: state.char, user: state.user, shown, messages, scopes: scopes() };
    const libraries = frame.dataset.libraries.split(" ").filter(Boolean);
    frame.style.height = "";
    // The base keeps the page's own address from the frame, and its #links inside it.
    frame.srcdoc = [
      '<!doctype html><meta charset="utf-8"><base href="about:srcdoc">',
      `<style>:root { ${document.documentElement.style.cssText} } body { margin: 0 }`,
      `${element("prose-style").textContent}</style>`,
      ...libraries.map(library),
      script(`(() => { const start = JSON.parse(${JSON.stringify(JSON.stringify(given))});
        ${state.frameScript} })();`),
      frame.dataset.html,
    ].join("");
  }

  function show(index) {
    shown = greetings.length && (index + greetings.length) % greetings.length;
    greetings.forEach((greeting, at) => (greeting.hidden = at !== shown));
    element("label").textContent = greetings[shown]?.getAttribute("aria-label") ?? "";
    element("position").textContent = `${shown + 1} / ${greetings.length}`;
    for (const frame of frames) {
      if (isShown(frame)) start(frame);
      else frame.removeAttribute("srcdoc");
    }
    showVariables();
  }

  function notify(text, ...more) {
    element("notice").replaceChildren(text, ...more);
    element("notice").hidden = false;
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => (element("notice").hidden = true), 8000);
  }

  const ACTIONS = {
    resize({ height }, frame) {
      frame.style.height = `${Math.min(Number(height), TALLEST)}px`;
    },
    swipe({ index }) {
      if (Number.isInteger(index) && greetings[index] && index !== shown) show(index);
    },
    write({ scope, values }, frame) {
      const changed = { [scope]: checked({ ...scopes(), [scope]: values })[scope] };
      keep({ ...written, ...renamed(changed, MESSAGE, messageOf(shown)) });
      for (const other of frames.filter((one) => one !== frame && isShown(one))) {
        other.contentWindow.postMessage({ action: "changed", scopes: changed }, "*");
      }
      showVariables();
    },
    notice({ text }) {
      notify(`The card says: ${String(text).slice(0, 500)}`);
    },
    link({ address }) {
      if (!/^https?:\/\//.test(address)) return;
      const link = Object.assign(document.createElement("a"), { target: "_blank", rel: "noreferrer" });
      link.href = address;
      link.textContent = link.href.slice(0, 200);
      notify("The card links to ", link);
    },
    blocked({ host }) {
      if (blocked.size < 12) blocked.add(String(host).slice(0, 80));
      element("blocked").hidden = false;
      element("blocked").textContent =
        `Not loaded from the web: ${[...blocked].join(", ")}. Render with --allow-host to permit a host.`;
    },
  };

  addEventListener("message", ({ source, data }) => {
    const frame = frames.find((one) => one.contentWindow === source && isShown(one));
    if (!frame || !isObject(data) || !Object.hasOwn(ACTIONS, data.action)) return;
    try {
      ACTIONS[data.action](data, frame);
    } catch (error) {
      notify(`A request of the card was refused: ${error.message}.`);
    }
  });

  addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isPlain = !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey);
    if (step && isPlain && greetings.length > 1 && !event.target.matches("textarea")) show(shown + step);
  });
  element("previous").onclick = () => show(shown - 1);
  element("next").onclick = () => show(shown + 1);
  element("variables").ontoggle = showVariables;
  element("backup").onclick = download;
  element("apply").onclick = () => restore(new Blob([element("backup-text").value]));
  element("restore").onchange = async ({ target }) => {
    if (target.files.length) await restore(target.files[0]);
    target.value = "";
  };
  element("reset").onclick = () => {
    keep({});
    show(shown);
  };

  element("flipper").hidden = greetings.length < 2;
  show(0);
})();
