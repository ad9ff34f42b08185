/**
 * Uploads live in the query client, under their draft's key, so that they outlive the field or page that began them.
 * Each stays there until the draft has its file, or the user gives it up.
 */
import { useMutation, useMutationState } from "@tanstack/react-query";

import { api, body, fileBody } from "../../api/client";
import { queryClient, useCatalogue } from "../../api/queries";
import { figure } from "../../ui/format";

export interface Target {
  setting: string;
  kind: string;
}

interface Request {
  file: File;
  /** None for a file that is only added to the draft's files. */
  target?: Target;
  controller: AbortController;
}

const filter = (draftKey: string) => ({ mutationKey: ["upload", draftKey] });
const cache = queryClient.getMutationCache();
type Mutation = ReturnType<typeof cache.getAll>[number];

function uploadOf({ mutationId, state }: Mutation) {
  const { file, target } = state.variables as Request;
  return {
    number: mutationId,
    name: file.name,
    target,
    id: state.data as string | undefined,
    error: state.error,
  };
}

export type Upload = ReturnType<typeof uploadOf>;

/** Forgets uploads, and stops those under way. Gives whether there were any. */
export function dropUploads(draftKey: string, which: (upload: Upload) => boolean = () => true) {
  const found = cache.findAll(filter(draftKey)).filter((mutation) => which(uploadOf(mutation)));
  for (const mutation of found) {
    (mutation.state.variables as Request).controller.abort();
    cache.remove(mutation);
  }
  return found.length > 0;
}

export const useUploads = (draftKey: string) =>
  useMutationState({
    filters: { ...filter(draftKey), predicate: ({ state }) => state.status !== "idle" },
    select: uploadOf,
  });

/** Gives the upload's identifier. */
export async function upload(file: File, limit: number, signal?: AbortSignal) {
  if (file.size > limit) throw new Error(`it has ${figure(file.size)} bytes; the limit is ${figure(limit)}`);
  const params = { query: { name: file.name } };
  return (await body(api.POST("/api/v1/uploads", { params, signal, ...fileBody(file) }))).id;
}

export function useStartUpload(draftKey: string) {
  const limit = useCatalogue().limits.upload_bytes;
  const { mutate } = useMutation({
    ...filter(draftKey),
    gcTime: Infinity,
    mutationFn: ({ file, controller }: Request) => upload(file, limit, controller.signal),
  });
  return (file: File, target?: Target) => {
    // The last file chosen for a place stands, whichever arrives last.
    dropUploads(
      draftKey,
      (other) => other.target?.setting === target?.setting && (Boolean(target) || other.name === file.name),
    );
    mutate({ file, target, controller: new AbortController() });
  };
}
