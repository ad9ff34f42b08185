import { token } from "./token";

const KEY = "pqlab.user";
/** The user whose data this page has in memory. */
let shown: string | null = null;

/** Drops all that the tab has stored, such as drafts, but for the token. */
function dropStored() {
  for (const key of Object.keys(sessionStorage)) if (key !== token.key) sessionStorage.removeItem(key);
}

/** Notes who the service says is asking. Nothing of another user's stays in the tab. */
export function noteUser(user: string | null) {
  if (user === null || user !== sessionStorage.getItem(KEY)) dropStored();
  // Loading the page again drops everything that was fetched.
  if (shown !== null && user !== shown) return location.reload();
  shown = user;
  if (user !== null) sessionStorage.setItem(KEY, user);
}

export function signOut() {
  token.forget();
  dropStored();
  location.reload();
}

/** Calls `ask` when another tab has signed in or out, or Back has brought this page out of the browser's cache. */
export function onPossibleChangeOfUser(ask: () => void) {
  addEventListener("storage", (event) => (event.key === token.key || event.key === null) && ask());
  addEventListener("pageshow", (event) => event.persisted && ask());
}
