// Moving between pages. The server renders each one's main element, and the document around it stays.
import { all, focusItem, itemIndex, one } from "./dom.js";
import { restoreDraft, reveal } from "./drafts.js";
import { SignedOut, parse, request } from "./server.js";

export const home = "/console/";

// places holds the scroll position and the list item at which each page was left.
const places = new Map();
let shown = "";
let visits = 0;

history.scrollRestoration = "manual";

const pageOf = (url) => url.pathname + url.search;

// queueAddress keeps the queue's filter and page while the analyst is elsewhere.
export const queueAddress = () => one("#to-queue").href;

export async function visit(address, { replace = false } = {}) {
  const url = new URL(address, location.href);
  const turn = ++visits;
  if (url.hash && pageOf(url) === shown) {
    history.replaceState(null, "", url);
    return goToAnchor();
  }
  const response = await request(url);
  const page = await parse(response);
  if (turn === visits) show(one("main", page), response.url + url.hash, replace);
}

export function show(main, address, replace = false) {
  const focused = document.activeElement.matches("input, select") && document.activeElement.id;
  leave(main);
  history[replace || address === location.href ? "replaceState" : "pushState"](null, "", address);
  shown = pageOf(location);
  document.title = `${main.dataset.title} · Gavel`;
  document.body.dataset.state = "signed-in";
  one("#user").textContent = main.dataset.user;
  for (const link of all(".top nav a")) link.ariaCurrent = link.dataset.section === main.dataset.section ? "page" : null;
  if (location.pathname === home) one("#to-queue").href = shown;
  restoreDraft();

  const place = places.get(shown);
  scrollTo(0, place?.top ?? 0);
  if (focused && document.getElementById(focused)) document.getElementById(focused).focus({ preventScroll: true });
  else if (place?.item >= 0) focusItem(place.item, { preventScroll: true });
  goToAnchor();
  dispatchEvent(new Event("page"));
}

function leave(next) {
  places.set(shown, { top: scrollY, item: itemIndex() });
  shown = "";
  one("main").replaceWith(next);
  one("#problem").hidden = true;
}

function goToAnchor() {
  const anchor = document.getElementById(location.hash.slice(1));
  if (!anchor) return;
  reveal(anchor);
  anchor.closest(".fold")?.querySelector("details").setAttribute("open", "");
  const target = anchor.closest("mark") ?? anchor;
  one(".sought")?.classList.remove("sought");
  target.classList.add("sought");
  target.scrollIntoView({ block: target.matches("mark") ? "center" : "start" });
}

// attempt runs something that the user asked for. If it fails, the page stays as it is and says why.
export async function attempt(action, alert = one("#problem")) {
  alert.hidden = true;
  try {
    await action();
  } catch (error) {
    if (error instanceof SignedOut && alert.id !== "refused-key") return askToSignIn();
    document.body.dataset.state ??= "signed-in";
    alert.textContent = error.message;
    alert.hidden = false;
    alert.scrollIntoView({ block: "nearest" });
  }
}

// askToSignIn takes the page away. Its address, its place and any draft wait for the next sign-in.
export function askToSignIn() {
  leave(document.createElement("main"));
  document.title = "Sign in · Gavel";
  document.body.dataset.state = "signed-out";
  one("#key").focus();
}

export const reload = () => visit(location.href, { replace: true });
