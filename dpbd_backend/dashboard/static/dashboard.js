// Themes, previews as you type, and live updates. The server renders all the HTML.
"use strict";

const PULSE_MS = 2000, RETRY_MS = 700, TYPING_MS = 30;
const root = document.documentElement;
// Set before the first paint, so that the other theme never flashes.
root.dataset.theme = localStorage.getItem("dpbd-theme") ?? "";

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("dpbd-theme", (root.dataset.theme = dark ? "light" : "dark"));
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  }
}

async function ask(url) {
  const response = await fetch(url).catch(() => null);
  document.getElementById("offline").hidden = response !== null;
  if (response?.status === 401) location.reload();
  return response;
}

const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// Returns a function that refreshes the target. One request is out at a time, and the last is for the newest URL.
function filler(target, currentUrl) {
  let busy = false;
  return async () => {
    if (busy) return;
    busy = true;
    for (let shown; shown !== currentUrl(); ) {
      await pause(TYPING_MS);
      const response = await ask((shown = currentUrl()));
      if (!response) break;
      const page = await parsed(response);
      target.replaceChildren(...(page.getElementById("content") ?? page.body).childNodes);
      if (target.querySelector("[data-pending]")) shown = await pause(RETRY_MS);
    }
    busy = false;
  };
}

// Swap in a region's new content, unless somebody is in the middle of using it.
function renew(region, fresh) {
  const selecting = !getSelection().isCollapsed && region.contains(getSelection().anchorNode);
  const chosen = [...region.querySelectorAll("option")].some((o) => o.selected && o.index && !o.defaultSelected);
  if (selecting || chosen || region.querySelector(":is(input, select):focus, :active")) return false;
  const kept = [...region.querySelectorAll("details[id], .scroll[id]")].map(({ id, open, scrollTop }) => ({ id, open, scrollTop }));
  region.replaceChildren(...fresh.childNodes);
  for (const state of kept) Object.assign(document.getElementById(state.id) ?? {}, state);
  return true;
}

async function follow({ dataset }) {
  for (;;) {
    await pause(PULSE_MS);
    const pulse = !document.hidden && (await ask(dataset.pulseUrl));
    if (!pulse?.ok || (await pulse.json()).pulse === dataset.pulse) continue;
    if (document.querySelector("[data-waiting]")) return location.reload();
    const response = await ask(location.href);
    if (!response?.ok) continue;
    const page = await parsed(response);
    const renewed = [...document.querySelectorAll("[data-live]")].map((region) => {
      const fresh = page.getElementById(region.id);
      return !fresh || renew(region, fresh);
    });
    if (renewed.every(Boolean)) dataset.pulse = page.body.dataset.pulse;
    showLocalTimes();
  }
}

document.addEventListener("DOMContentLoaded", () => {
  document.getElementById("theme").addEventListener("click", switchTheme);
  document.addEventListener("change", ({ target }) => target.closest("[data-submit-on-change]")?.submit());
  for (const form of document.querySelectorAll("[data-preview]")) {
    const target = document.getElementById(form.dataset.into);
    const refresh = filler(target, () => `${form.dataset.preview}?${new URLSearchParams(new FormData(form))}`);
    form.addEventListener("input", refresh);
    if (target.querySelector("[data-pending]")) refresh();
  }
  for (const target of document.querySelectorAll("[data-load]")) filler(target, () => target.dataset.load)();
  showLocalTimes();
  if (document.body.dataset.pulseUrl) follow(document.body);
});
