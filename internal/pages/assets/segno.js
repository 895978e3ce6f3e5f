// Keeps a page live and shows times in the reader's zone. Every page works without it.

const main = document.querySelector("main");
const offline = document.getElementById("offline");

const formats = {
  full: new Intl.DateTimeFormat(undefined, {dateStyle: "medium", timeStyle: "medium"}),
  exact: new Intl.DateTimeFormat(undefined, {month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3, hourCycle: "h23"}),
  second: new Intl.DateTimeFormat(undefined, {timeStyle: "medium", hourCycle: "h23"}),
  minute: new Intl.DateTimeFormat(undefined, {timeStyle: "short", hourCycle: "h23"}),
  day: new Intl.DateTimeFormat(undefined, {month: "short", day: "numeric"}),
  ago: {format: ago},
};

function ago(time) {
  const seconds = (Date.now() - time) / 1000;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => Math.abs(seconds) >= size) ?? [1, "s"];
  const span = `${Math.round(Math.abs(seconds) / size)} ${unit}`;
  return Math.abs(seconds) < 2 ? "just now" : seconds < 0 ? `in ${span}` : `${span} ago`;
}

function showTimes(root, selector = "[datetime]") {
  for (const element of root.querySelectorAll(selector)) {
    const time = new Date(element.getAttribute("datetime"));
    const text = formats[element.dataset.as ?? "full"].format(time);
    if (element.textContent !== text) element.textContent = text;
    if (element.dataset.as) element.title = formats.full.format(time);
  }
}

// patch makes an element's children like those of another, and keeps each node that it can, so that the focus, the
// scrolling and what was typed all stay.
function patch(shown, wanted) {
  let at = shown.firstChild;
  for (const node of [...wanted.childNodes]) {
    const old = counterpart(at, node);
    if (!old) {
      shown.insertBefore(node, at);
      continue;
    }
    while (at !== old) at = dropped(at);
    at = old.nextSibling;
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.data !== node.data) old.data = node.data;
    } else if (!old.hasAttribute("data-keep")) {
      patchAttributes(old, node);
      patch(old, node);
    }
  }
  while (at) at = dropped(at);
}

// counterpart looks ahead for an id, but never past one, whose own counterpart may follow.
function counterpart(at, node) {
  for (; at; at = at.nextSibling) {
    if (at.nodeName === node.nodeName && idOf(at) === idOf(node)) return at;
    if (!idOf(node) && (idOf(at) || node.nodeType !== Node.ELEMENT_NODE)) return null;
  }
  return null;
}

// A form with no id is known by its action, so that a button never comes to do something else while it has the focus.
const idOf = node => node.nodeType === Node.ELEMENT_NODE ? node.getAttribute("id") ?? node.getAttribute("action") : null;

function dropped(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function patchAttributes(shown, wanted) {
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
}

let stream, retry;

// follow holds a connection only while the page is seen, since a browser has just six for each server.
function follow() {
  stream?.close();
  clearTimeout(retry);
  if (!main.dataset.live || document.hidden) return;
  stream = new EventSource(main.dataset.live);
  stream.onmessage = event => {
    const update = JSON.parse(event.data);
    const url = main.dataset.live;
    offline.hidden = true;
    if (update.last) {
      stream.close();
      delete main.dataset.live;
    }
    if (update.reload) return location.replace(url);
    const template = document.createElement("template");
    template.innerHTML = update.content ?? "";
    showTimes(template.content);
    const hadFocus = main.contains(document.activeElement);
    patch(main, template.content);
    if (hadFocus && !main.contains(document.activeElement)) (main.querySelector("[autofocus]") ?? main).focus({preventScroll: true});
  };
  stream.onerror = () => {
    stream.close();
    retry = setTimeout(() => {
      offline.hidden = false;
      follow();
    }, 2000);
  };
}

// reveal scrolls a box to what matches the first of its selectors that matches anything.
function reveal(box) {
  const target = box.dataset.reveal.split(";").map(selector => box.querySelector(selector)).find(Boolean)?.getBoundingClientRect();
  if (!target) return;
  const frame = box.getBoundingClientRect();
  const seen = Math.max(Math.min(frame.height, innerHeight - frame.top), frame.height / 2);
  box.scrollBy(target.left + target.width / 2 - frame.left - frame.width / 2, target.top + target.height / 2 - frame.top - seen / 2);
}

document.addEventListener("visibilitychange", follow);
document.addEventListener("click", event => {
  if (event.target.closest("[data-back]")) history.back();
});
// A form that is on its way takes no live update, which would show its own result as if another had acted.
document.addEventListener("submit", () => {
  stream?.close();
  retry = setTimeout(follow, 5000);
});
setInterval(() => showTimes(main, "[data-as=ago]"), 1000);
if (!isSecureContext) main.before(Object.assign(document.createElement("p"), {
  className: "notice bad insecure", role: "alert",
  textContent: "This page was opened over plain HTTP, so its forms won't work. They need an address that begins with https://.",
}));
showTimes(main);
main.querySelectorAll("[data-reveal]").forEach(reveal);
main.querySelector("[aria-invalid=true]")?.focus();
follow();
