import { Button, Group, Modal, Stack, TagsInput, Text } from "@mantine/core";
import { useMutation, useQuery } from "@tanstack/react-query";
import { CircleStop } from "lucide-react";
import { useRef, useState } from "react";
import { useNavigate } from "react-router";

import { type Api, api, body, fileBody } from "../../api/client";
import { queryClient, tagsQuery } from "../../api/queries";
import { counted } from "../../ui/format";
import { Failure } from "../../ui/states";
import { UploadButton } from "../../ui/UploadButton";

type Run = Api["RunSummary"];
interface DialogProps {
  run: Run;
  close: () => void;
}

const pathOf = (run: Run) => ({ params: { path: { run_id: run.id } } });
const refresh = (run: Run) =>
  Promise.all(
    [["runs"], ["run", run.id], ["progress", run.id]].map((queryKey) =>
      queryClient.invalidateQueries({ queryKey }),
    ),
  );

export function CancelButton({ run, small }: { run: Run; small?: boolean }) {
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
        disabled={run.cancel_requested}
        loading={cancel.isPending}
        onClick={() => cancel.mutate()}
      >
        {run.cancel_requested ? "Cancelling" : "Cancel"}
      </Button>
      <Failure error={cancel.error} />
    </>
  );
}

export function TagsDialog({ run, close }: DialogProps) {
  const [tags, setTags] = useState(run.tags);
  const known = useQuery(tagsQuery).data;
  const saving = useMutation({
    mutationFn: () => body(api.PUT("/api/v1/runs/{run_id}/tags", { ...pathOf(run), body: { tags } })),
    onSuccess: () => refresh(run).then(close),
  });
  return (
    <Modal opened onClose={close} title="Edit tags">
      <Stack>
        <TagsInput
          label="Tags"
          data-autofocus
          placeholder="Type a tag, then Enter"
          data={known}
          maxTags={20}
          value={tags}
          onChange={setTags}
          comboboxProps={{ position: "top" }}
          error={saving.error?.message}
        />
        <Button ml="auto" loading={saving.isPending} onClick={() => saving.mutate()}>
          Save tags
        </Button>
      </Stack>
    </Modal>
  );
}

export function DeleteDialog({ run, close }: DialogProps) {
  const navigate = useNavigate();
  const deleting = useMutation({
    mutationFn: () => body(api.DELETE("/api/v1/runs/{run_id}", pathOf(run))),
    async onSuccess() {
      await queryClient.invalidateQueries({ queryKey: ["runs"], refetchType: "all" });
      await queryClient.invalidateQueries({ queryKey: ["run", run.id], refetchType: "none" });
      // A preset's files are uploads too, and listing the presets brings them back.
      await queryClient.invalidateQueries({ queryKey: ["presets"], refetchType: "none" });
      if (location.pathname !== "/runs") await navigate("/runs");
      close();
    },
  });
  return (
    <Modal opened onClose={close} title="Delete this run?">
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
    </Modal>
  );
}

export function ImportButton() {
  const navigate = useNavigate();
  const clear = useRef<() => void>(null);
  const importing = useMutation({
    mutationFn: (file: File) => body(api.POST("/api/v1/imports", fileBody(file))),
    onSuccess: (run) => navigate(`/runs/${run.id}`),
    onSettled: () => clear.current?.(),
  });
  return (
    <>
      <UploadButton
        resetRef={clear}
        onChange={(file) => file && importing.mutate(file)}
        loading={importing.isPending}
      >
        Import
      </UploadButton>
      {importing.error && (
        <Modal opened onClose={importing.reset} title="The bundle was not imported">
          <Failure error={importing.error} />
        </Modal>
      )}
    </>
  );
}
