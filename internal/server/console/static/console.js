// Keyboard, live regions and countdowns. The server renders every page; nothing here builds markup from text.
"use strict";

const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];

if (localStorage.theme) root.dataset.theme = localStorage.theme;

// Browsers share cookies between the ports of a host, and an agent may listen on one of them. Storage is not shared,
// so every change also needs this token, which the server ties to the session at sign-in and never sends back.
localStorage.csrf ??= crypto.getRandomValues(new Uint32Array(8)).join("-");
addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "post") formData.set("csrf", localStorage.csrf);
  // A huge call must not make the form too large to deny it.
  if (formData.get("decision") !== "modify") formData.delete("arguments");
}, true);

function toggleTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
}

function step(by) {
  const items = all("[data-item]");
  const next = items.indexOf(document.activeElement) + by;
  items[Math.min(Math.max(next, 0), items.length - 1)]?.focus();
}

// A key clicks the element that names it. Fields and decisions are only focused, so no single key decides a case.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.repeat) return event.preventDefault();
  if (event.target.matches("input:not([type=checkbox]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (event.key === "j" || event.key === "k") return step(event.key === "j" ? 1 : -1);
  const target = all("[data-key]").find((element) => element.dataset.key === event.key);
  if (!target) return;
  event.preventDefault();
  target.closest("details")?.setAttribute("open", "");
  if (target.matches("[type=search], textarea, [name=decision]")) target.focus();
  else target.click();
});

addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) toggleTheme();
  else if (target.closest("#help")) document.querySelector("dialog").showModal();
  else if (!target.closest("a, button") && getSelection().isCollapsed) target.closest("tr")?.querySelector("[data-item]")?.click();
});

addEventListener("change", ({ target }) => {
  if (target.matches("select")) target.form.requestSubmit();
});

// Deadlines count from the server's figure, so a wrong clock here does no harm.
const deadlines = new WeakMap();
function countDown() {
  for (const element of all("[data-seconds]")) {
    if (!deadlines.has(element)) deadlines.set(element, Date.now() + element.dataset.seconds * 1000);
    const left = Math.round((deadlines.get(element) - Date.now()) / 1000);
    if (left < 3600) element.textContent = left > 0 ? `${Math.floor(left / 60)}m ${left % 60}s` : "0s";
  }
}

async function load(url) {
  const response = await fetch(url);
  if (response.redirected) location.reload();
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Regions marked data-live follow the server. A case that has closed is loaded afresh, which drops its context.
async function refresh() {
  const page = await load(document.querySelector("[data-source]")?.dataset.source ?? location.href);
  const focused = document.activeElement.id;
  const closed = page.querySelector("[data-closed]");
  if (closed) return location.replace(closed.dataset.closed);
  for (const region of all("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !fresh.isEqualNode(region)) region.replaceWith(fresh);
  }
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function stayLive() {
  if (!document.hidden) {
    document.getElementById("offline").hidden = await refresh().then(() => true, () => false);
  }
  setTimeout(stayLive, 2000);
}

// One request searches a bounded stretch of the audit log. Go on until there is a page of events or no more log.
async function searchOn() {
  for (let more; (more = document.querySelector("#more a")) && all("#events tr").length < 50;) {
    const page = await load(more.href);
    document.getElementById("events").append(...page.querySelectorAll("#events tr"));
    document.getElementById("more").replaceWith(page.getElementById("more"));
  }
}

// A sign-in link carries its key in the fragment, which browsers send to no server.
function signInFromLink() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  const field = document.getElementById("key");
  if (!key || !field) return;
  history.replaceState(null, "", location.pathname + location.search);
  field.value = key;
  field.form.requestSubmit();
}

addEventListener("DOMContentLoaded", () => {
  signInFromLink();
  searchOn();
  countDown();
  setInterval(countDown, 1000);
  if (document.querySelector("[data-live]")) setTimeout(stayLive, 2000);
});
