import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { type Api, api, body } from "../../api/client";

type Document = Api["ExperimentDocument"];
export type Form = Document & Required<Pick<Document, "settings" | "matrix">>;

/** The side that was edited last is the truth; the service derives the other from it. */
export interface Draft {
  source: { yaml: string } | { document: Document; comments_from?: string };
  files: Record<string, string>;
  tags: string[];
}

const PAUSE_MS = 250;

function stored(key: string) {
  const text = sessionStorage.getItem(key);
  return text === null ? null : (JSON.parse(text) as Draft);
}

/** An experiment being edited. It outlives a reload, under `key`. */
export function useDraft(key: string, start: Draft) {
  const [edited, setEdited] = useState(() => stored(key));
  const [revision, setRevision] = useState(0);
  const draft = edited ?? start;
  const asked = JSON.stringify({ ...draft.source, files: draft.files });
  const [settled] = useDebouncedValue(asked, PAUSE_MS);
  const check = useQuery({
    queryKey: ["check", settled],
    queryFn: ({ signal }) =>
      body(api.POST("/api/v1/check", { body: JSON.parse(settled) as Api["CheckRequest"], signal })),
    placeholderData: keepPreviousData,
  });
  const current = asked === settled && check.isSuccess && !check.isPlaceholderData;
  const document = "document" in draft.source ? draft.source.document : check.data?.document;
  const form: Form | null | undefined = document && { settings: {}, matrix: {}, ...document };

  const comments_from = "yaml" in draft.source ? draft.source.yaml : draft.source.comments_from;

  function change(changes: Partial<Draft>) {
    const next = { ...draft, ...changes };
    sessionStorage.setItem(key, JSON.stringify(next));
    setEdited(next);
    setRevision(revision + 1);
  }

  return {
    ...draft,
    check,
    /** Whether `check` is of what is on screen. */
    current,
    form,
    yaml: "yaml" in draft.source ? draft.source.yaml : (check.data?.yaml ?? ""),
    // Editing a side that has not caught up would undo the other side's last edit.
    formLags: "yaml" in draft.source && !current,
    yamlLags: "document" in draft.source && !current,
    revision,
    isEdited: edited !== null,
    change,
    editForm: (changes: Partial<Form>, files = draft.files) =>
      change({ source: { document: { ...form, ...changes }, comments_from }, files }),
    discard() {
      sessionStorage.removeItem(key);
      setEdited(null);
      setRevision(revision + 1);
    },
  };
}

export type Editor = ReturnType<typeof useDraft>;

export const withFile = ({ file, line, message }: Api["Problem"]) =>
  file ? `${file}${line ? `:${line}` : ""}: ${message}` : message;

export function problemAt(editor: Editor, key: string) {
  const found = editor.check.data?.problems.filter(({ field }) => field === key || field === `matrix.${key}`);
  return found?.map(withFile).join(" ") || undefined;
}

export function without<Value>(record: Record<string, Value>, key: string) {
  return Object.fromEntries(Object.entries(record).filter(([each]) => each !== key));
}
