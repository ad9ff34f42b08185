import { api, body, type Reply } from "./client";
import type { paths } from "./schema";

type Params<Path extends keyof paths> = NonNullable<paths[Path]["get"]>["parameters"];

export function save(content: Blob, name: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  // The browser reads it after the click has returned.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Saves a reply under the name that the service gives it. A plain link could not carry the token. */
export async function download<Path extends keyof paths>(path: Path, params: Params<Path>) {
  // The client's types cannot follow a path that is a type parameter, so the signature checks both instead.
  const request: Promise<Reply<Blob>> = api.GET(path as never, { params, parseAs: "blob" } as never);
  const content = await body(request);
  const disposition = (await request).response.headers.get("Content-Disposition") ?? "";
  const encoded = /filename\*=utf-8''([^;]+)/i.exec(disposition)?.[1];
  save(
    content,
    encoded ? decodeURIComponent(encoded) : (/filename="?([^";]+)/.exec(disposition)?.[1] ?? "export"),
  );
}
