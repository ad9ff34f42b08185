const KEY = "pqlab.token";

/** Kept for this tab alone, unless the user asks for it to be remembered. It never enters a URL. */
export const token = {
  key: KEY,
  read: () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  forget() {
    sessionStorage.removeItem(KEY);
    localStorage.removeItem(KEY);
  },
  keep(secret: string, remember: boolean) {
    token.forget();
    (remember ? localStorage : sessionStorage).setItem(KEY, secret);
  },
};
