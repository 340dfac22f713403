// Signing in, and what links, forms and buttons do.
import { one } from "./dom.js";
import { edits, forgetDraft, forgetDrafts, undoEdits } from "./drafts.js";
import "./keys.js";
import { refresh, searchOn } from "./live.js";
import { askToSignIn, attempt, home, queueAddress, reload, show, visit } from "./pages.js";
import { download, parse, request } from "./server.js";

const root = document.documentElement;
const toastFor = 8000;

const buttons = {
  theme() {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
  },
  help: () => one("dialog").showModal(),
  undo: undoEdits,
  further: () => searchOn(one("#events").rows.length),
  async "sign-out"() {
    await request(`${home}sign-out`, new URLSearchParams());
    localStorage.removeItem("login");
    forgetDrafts();
    askToSignIn();
  },
};

async function signIn(key) {
  localStorage.login = await (await request(`${home}sign-in`, new URLSearchParams({ key }))).text();
  one("#key").value = "";
  await attempt(reload);
}

// decide sends a form with one of its decisions, and goes back to where the analyst was in the queue.
async function decide(button) {
  const { form } = button;
  const fields = new URLSearchParams(new FormData(form));
  fields.set("decision", button.dataset.decision);
  // Only edits are sent, so that a huge call cannot make the form too large.
  if (button.dataset.decision === "approve") for (const field of edits()) fields.set(field.name, field.value);
  const response = await request(form.action, fields);
  const reply = await parse(response);
  forgetDraft(form);
  if (one("main", reply)) return show(one("main", reply), response.url, true);
  const toast = one(".toast", reply);
  one(".toast")?.remove();
  document.body.append(toast);
  setTimeout(() => toast.remove(), toastFor);
  if (form.isConnected) await visit(queueAddress(), { replace: true });
}

async function submit(form, button) {
  const fields = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  const exporting = button?.hasAttribute("formaction");
  const url = new URL(exporting ? button.formAction : form.action);
  if (form.method === "post") return whileBusy(button, () => post(url, fields));
  url.search = fields;
  return exporting ? whileBusy(button, () => download(url)) : visit(url);
}

async function post(url, fields) {
  const response = await request(url, fields);
  return response.redirected ? show(one("main", await parse(response)), response.url) : refresh();
}

// whileBusy runs an action unless the element's last one is still under way.
async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  await action().finally(() => element.ariaBusy = null);
}

addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.id === "sign-in") attempt(() => signIn(one("#key").value), one("#refused-key"));
  else if (!form.dataset.draft) attempt(() => submit(form, event.submitter));
});

addEventListener("click", (event) => {
  const control = event.target.closest("a, button, input, textarea, select, summary, label");
  // The second click of a double click would land on whatever the first one brought up.
  if (event.detail > 1) return control?.matches("a, button") && event.preventDefault();
  if (!control) {
    const item = getSelection().isCollapsed ? event.target.closest("tr")?.querySelector("a[data-item]") : null;
    item?.focus({ preventScroll: true });
    item?.click();
  } else if (control.matches("[data-decision]")) {
    attempt(() => whileBusy(one("main"), () => decide(control)), one("#refusal"));
  } else if (Object.hasOwn(buttons, control.id)) {
    attempt(buttons[control.id]);
  } else if (control.matches("a") && control.origin === location.origin && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    attempt(() => visit(control.href));
  }
});

// Other tabs follow a sign-in and a sign-out.
addEventListener("storage", ({ key, newValue }) => {
  if (key !== "login") return;
  if (newValue) return attempt(reload);
  forgetDrafts();
  askToSignIn();
});

if (localStorage.theme) root.dataset.theme = localStorage.theme;

// arrive shows the page at the browser's address. A sign-in link carries its key in the fragment, which browsers send
// to no server.
function arrive() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (!key) return localStorage.login ? attempt(reload) : askToSignIn();
  history.replaceState(null, "", location.pathname + location.search);
  askToSignIn();
  attempt(() => signIn(key), one("#refused-key"));
}

addEventListener("popstate", arrive);
arrive();
