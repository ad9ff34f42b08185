import { Button, FileButton, Group, Stack, TagsInput, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleStop, Upload } from "lucide-react";
import { type RefObject, useRef, useState } from "react";
import { useNavigate } from "react-router";

import { type Api, api, body, fileBody } from "../../api/client";
import { queryClient, tagsQuery } from "../../api/queries";
import { Dialog } from "../../ui/Dialog";
import { counted, sentence } from "../../ui/format";
import { Failure } from "../../ui/states";

type Run = Api["RunSummary"];
export interface DialogProps {
  run: Run;
  close: () => void;
  opener: RefObject<HTMLElement | null>;
}

export const pathOf = (run: Run) => ({ params: { path: { run_id: run.id } } });
export const refresh = (run: Run) =>
  Promise.all(
    [["runs"], ["run", run.id], ["progress", run.id], ["comparison"]].map((queryKey) =>
      queryClient.invalidateQueries({ queryKey }),
    ),
  );

export function CancelButton({ run, small, hasEnded }: { run: Run; small?: boolean; hasEnded?: boolean }) {
  const cancel = useMutation({
    mutationFn: () => body(api.POST("/api/v1/runs/{run_id}/cancel", pathOf(run))),
    onSuccess: () => refresh(run),
  });
  return (
    <>
      <Button
        variant="default"
        size={small ? "xs" : "sm"}
        leftSection={<CircleStop size={15} />}
        disabled={run.cancel_requested || hasEnded}
        loading={cancel.isPending}
        // The first click of two may have been on another run's button, which was in this place.
        onClick={(event) => event.detail < 2 && cancel.mutate()}
      >
        {run.cancel_requested && !hasEnded ? "Cancelling" : "Cancel"}
      </Button>
      <Failure error={cancel.error} />
    </>
  );
}

export function TagsDialog({ run, close, opener }: DialogProps) {
  const [tags, setTags] = useState(run.tags);
  const known = useQuery(tagsQuery).data;
  const saving = useMutation({
    mutationFn: () => body(api.PUT("/api/v1/runs/{run_id}/tags", { ...pathOf(run), body: { tags } })),
    onSuccess: () => refresh(run).then(close),
  });
  return (
    <Dialog title="Edit tags" close={close} opener={opener}>
      <Stack>
        <TagsInput
          label="Tags"
          data-autofocus
          placeholder="Type a tag, then Enter"
          data={known}
          maxTags={20}
          value={tags}
          onChange={(changed) => {
            setTags(changed);
            saving.reset();
          }}
          comboboxProps={{ position: "top" }}
          error={saving.error?.message.split("\n").map(sentence).join(" ")}
          errorProps={{ role: "alert" }}
        />
        <Button ml="auto" loading={saving.isPending} onClick={() => saving.mutate()}>
          Save tags
        </Button>
      </Stack>
    </Dialog>
  );
}

interface DeleteProps extends DialogProps {
  onDeleted?: () => void;
  /** Takes the place of `close` once the run is deleted and the lists are fetched again. */
  onGone: () => void;
}

export function DeleteDialog({ run, close, opener, onDeleted, onGone }: DeleteProps) {
  const navigate = useNavigate();
  const deleting = useMutation({
    mutationFn: () => body(api.DELETE("/api/v1/runs/{run_id}", pathOf(run))),
    async onSuccess() {
      onDeleted?.();
      // Removed, as a page that is only stale still shows what it has when the service says that it is gone.
      for (const queryKey of [["runs"], ["comparison"]])
        queryClient.removeQueries({ queryKey, type: "inactive" });
      if (location.pathname !== "/runs") await navigate("/runs", { replace: true, flushSync: true });
      for (const key of ["run", "progress"]) queryClient.removeQueries({ queryKey: [key, run.id] });
      // A preset's files are uploads too, and listing the presets brings them back.
      await queryClient.invalidateQueries({ queryKey: ["presets"], refetchType: "none" });
      await queryClient.invalidateQueries({ queryKey: ["runs"] });
      onGone();
    },
  });
  return (
    <Dialog title="Delete this run?" close={close} opener={opener}>
      <Stack>
        <Text size="sm">
          <b>{run.name}</b> and its {counted(run.trials.total, "trial")} will be gone for good, with the files
          that no other run uses. An exported bundle can be imported again.
        </Text>
        <Failure error={deleting.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" data-autofocus onClick={close}>
            Keep it
          </Button>
          <Button color="red.9" loading={deleting.isPending} onClick={() => deleting.mutate()}>
            Delete run
          </Button>
        </Group>
      </Stack>
    </Dialog>
  );
}

export function ImportButton() {
  const navigate = useNavigate();
  const button = useRef<HTMLButtonElement>(null);
  const clear = useRef<() => void>(null);
  const importing = useMutation({
    mutationFn: (file: File) => body(api.POST("/api/v1/imports", fileBody(file))),
    onSuccess: (run) => navigate(`/runs/${run.id}`),
    onSettled: () => clear.current?.(),
  });
  return (
    <>
      <FileButton resetRef={clear} onChange={(file) => file && importing.mutate(file)}>
        {(props) => (
          <Button
            {...props}
            ref={button}
            variant="default"
            leftSection={<Upload size={15} />}
            loading={importing.isPending}
          >
            Import
          </Button>
        )}
      </FileButton>
      {importing.error && (
        <Dialog title="The bundle was not imported" close={importing.reset} opener={button}>
          <Failure error={importing.error} />
        </Dialog>
      )}
    </>
  );
}
