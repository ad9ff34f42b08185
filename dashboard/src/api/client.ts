import createClient from "openapi-fetch";

import type { components, paths } from "./schema";
import { token } from "./token";

export type Api = components["schemas"];

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 if no reply came. */
    readonly status: number,
    readonly problems: Api["Problem"][] = [],
  ) {
    super(message);
  }
}

export const api = createClient<paths>();
api.use({
  onRequest({ request }) {
    const secret = token.read();
    if (secret && !request.headers.has("Authorization"))
      request.headers.set("Authorization", `Bearer ${secret}`);
  },
});

export interface Reply<Data> {
  data?: Data;
  error?: Api["Refusal"];
  response: Response;
}

/** The reply's body, or an `ApiError` in the service's own words. */
export async function body<Data>(request: Promise<Reply<Data>>): Promise<Data> {
  const { data, error, response } = await request.catch(() => {
    throw new ApiError("The service does not answer. Is pqlab serve still running?", 0);
  });
  if (!response.ok)
    throw new ApiError(
      error?.message ?? `The service answered ${response.status}.`,
      response.status,
      error?.problems,
    );
  return data as Data;
}

/** Options that send a file as the request's body. OpenAPI types a binary body as a string. */
export const fileBody = (file: File) => ({
  body: "",
  bodySerializer: () => file,
  headers: { "Content-Type": "application/octet-stream" },
});
