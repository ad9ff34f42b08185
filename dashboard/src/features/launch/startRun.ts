import { type Api, api, body } from "../../api/client";

/** Not `randomUUID`, which a page served over plain HTTP lacks. */
export const newIdempotencyKey = () => crypto.getRandomValues(new Uint32Array(3)).join("-");

/** With the same key, a second press after a lost reply finds the run that the first one made. */
export const startRun = (request: Api["LaunchRequest"], idempotencyKey: string) =>
  body(
    api.POST("/api/v1/runs", { body: request, params: { header: { "idempotency-key": idempotencyKey } } }),
  );
