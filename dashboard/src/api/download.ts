import { body, type Reply } from "./client";

export function save(content: Blob, name: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  // The browser reads it after the click has returned.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Saves a reply under the name that the service gives it. A plain link could not carry the token. */
export async function download(request: Promise<Reply<Blob>>) {
  const content = await body(request);
  const disposition = (await request).response.headers.get("Content-Disposition") ?? "";
  const encoded = /filename\*=utf-8''([^;]+)/i.exec(disposition)?.[1];
  save(
    content,
    encoded ? decodeURIComponent(encoded) : (/filename="?([^";]+)/.exec(disposition)?.[1] ?? "export"),
  );
}
