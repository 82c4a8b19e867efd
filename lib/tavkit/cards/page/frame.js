// Runs in every frame before the card's HTML, and makes a sandbox livable. The sandbox and the
// page's policy are the walls: nothing here has to hold against the card's own script.

const NO_PICTURE =
  `url("data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='96' height='72' fill='%23888'>` +
  `<path opacity='.2' d='M0 0h96v72H0z'/><path opacity='.6' d='M32 47l11-17 8 11 5-6 8 12z'/></svg>")`;

const post = (action, fields) => parent.postMessage({ action, ...fields }, "*");

// A policy does not cover WebRTC, nor the connection that a browser opens for a form.
HTMLFormElement.prototype.submit = () => {};
delete window.RTCPeerConnection;
delete window.webkitRTCPeerConnection;

// Without an origin, merely reading these would throw.
for (const name of ["localStorage", "sessionStorage"]) {
  const items = new Map();
  const value = {
    getItem: (key) => items.get(String(key)) ?? null,
    setItem: (key, text) => void items.set(String(key), String(text)),
    removeItem: (key) => void items.delete(String(key)),
    clear: () => items.clear(),
    key: (index) => [...items.keys()][index] ?? null,
    get length() {
      return items.size;
    },
  };
  Object.defineProperty(window, name, { value });
}
window.alert = (text) => post("notice", { text: String(text) });

let measured = { view: 0, excess: 0 };

function measure() {
  if (!document.body || !innerWidth) return;
  const root = document.documentElement;
  const content = Math.ceil(root.getBoundingClientRect().height);
  const overflow = root.scrollHeight > innerHeight ? root.scrollHeight : 0;
  // What is positioned or fixed gives the document no height of its own.
  const isAfloat = !content && [...document.body.children].some((child) => child.offsetHeight);
  const height = Math.max(isAfloat ? innerHeight : content, overflow);
  const last = measured;
  measured = { view: innerHeight, excess: height - innerHeight };
  if (last.view === measured.view && last.excess === measured.excess) return;
  // Content that is sized by the viewport grows as the frame does, and would never stop.
  const isChasing = last.view !== innerHeight && last.excess > 0 && measured.excess >= last.excess;
  if (measured.excess && !isChasing) post("resize", { height });
}

// Our text is light. Where a card paints a light ground and sets no colour, it counts on black.
function darkenTextOnLightGround() {
  const ink = getComputedStyle(document.head).color;
  for (const element of document.querySelectorAll("html, body, body *")) {
    const style = getComputedStyle(element);
    const ground = /rgba?\(([^)]*)\)/.exec(style.backgroundImage + style.backgroundColor);
    const [red, green, blue, alpha = 1] = ground?.[1].split(",").map(Number) ?? [];
    if (style.color === ink && alpha > 0.5 && 0.3 * red + 0.6 * green + 0.1 * blue > 160) {
      element.style.color = "#1b1b1b";
    }
  }
}

function watch() {
  const observer = new ResizeObserver(measure);
  observer.observe(document.documentElement);
  observer.observe(document.body);
  darkenTextOnLightGround();
}

function offerLink(event) {
  const link = event.target.closest?.("a[href]");
  if (!link || event.defaultPrevented || /^(#|javascript:)/i.test(link.getAttribute("href"))) return;
  event.preventDefault();
  post("link", { address: link.href });
}

// A picture that did not load shows a quiet mark. Its `src` stays, for the card's script.
function markPicture({ target, type }) {
  if (target.localName === "img") target.style.content = type === "error" ? NO_PICTURE : "";
}

for (const type of ["error", "load"]) document.addEventListener(type, markPicture, true);
addEventListener("DOMContentLoaded", watch);
addEventListener("load", darkenTextOnLightGround);
addEventListener("load", measure); // The observer sleeps while the frame is off the screen.
addEventListener("click", offerLink);
addEventListener("submit", (event) => event.preventDefault());
addEventListener("securitypolicyviolation", ({ blockedURI }) => {
  if (/^https?:/.test(blockedURI)) post("blocked", { host: new URL(blockedURI).host });
});

