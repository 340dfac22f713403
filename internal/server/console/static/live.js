// The parts of a page that change by themselves: live regions, countdowns and a long search.
import { all, focusItem, itemIndex, one, update } from "./dom.js";
import { askToSignIn, attempt, visit } from "./pages.js";
import { SignedOut, parse, request } from "./server.js";

const refreshEvery = 2000;
const eventsPerPage = 50;

// refresh brings the regions marked data-live up to date. A case that has closed is loaded afresh, without its context.
export async function refresh() {
  const main = one("main");
  const page = await parse(await request(one("[data-source]")?.dataset.source ?? location.href));
  if (!main.isConnected || main.ariaBusy) return;
  const closed = one("[data-closed]", page);
  if (closed) return visit(closed.dataset.closed, { replace: true });
  const item = itemIndex();
  for (const region of all("[data-live]")) update(region, page.getElementById(region.id) ?? region);
  if (item >= 0 && itemIndex() < 0) focusItem(item, { preventScroll: true });
  countDown();
}

async function stayLive() {
  let failure;
  if (!document.hidden && one("[data-live]")) await refresh().catch((error) => failure = error);
  if (failure instanceof SignedOut) askToSignIn();
  one("#offline").hidden = !failure;
  setTimeout(stayLive, refreshEvery);
}

// Deadlines count from the server's figure, so a wrong clock here does no harm.
const deadlines = new WeakMap();
function countDown() {
  for (const element of all("[data-seconds]")) {
    const { seconds } = element.dataset;
    if (deadlines.get(element)?.seconds !== seconds) deadlines.set(element, { seconds, at: Date.now() + seconds * 1000 });
    const left = Math.round((deadlines.get(element).at - Date.now()) / 1000);
    if (left < 3600) element.textContent = left > 0 ? `${Math.floor(left / 60)}m ${left % 60}s` : "0s";
  }
}

// One request searches a bounded stretch of the audit log. Go on until there is one more page of events or no more log.
export async function searchOn(have) {
  const events = one("#events");
  for (let more; events?.isConnected && (more = one("#more button")) && events.rows.length < have + eventsPerPage;) {
    more.disabled = true;
    const page = await request(more.dataset.address).then(parse).finally(() => more.disabled = false);
    if (!events.isConnected) return;
    events.append(...all("#events tr", page));
    one("#more").replaceWith(one("#more", page));
  }
  if (events?.isConnected) one("#found").textContent = `${events.rows.length} ${one("#more button") ? "so far" : "found"}`;
}

addEventListener("page", () => {
  countDown();
  attempt(() => searchOn(0));
});
setInterval(countDown, 1000);
setTimeout(stayLive, refreshEvery);
