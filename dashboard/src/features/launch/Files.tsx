import { CloseButton, Group, Text } from "@mantine/core";

import { Caption, Card } from "../../ui/layout";
import { Failure } from "../../ui/states";
import { UploadButton } from "../../ui/UploadButton";
import { type Editor, without } from "./draft";
import { useUpload } from "./fields";

export function Files({ editor }: { editor: Editor }) {
  const { upload, resetRef } = useUpload();
  const used = editor.current ? editor.check.data?.plan?.files : undefined;
  const add = (file: File | null) =>
    file &&
    upload.mutate(file, {
      onSuccess: (id) => editor.change({ files: { ...editor.files, [file.name]: id } }),
    });
  return (
    <Card
      title="Files"
      about="Zone and query files, under the names that a setting, the matrix or an $INCLUDE writes."
      actions={
        <UploadButton size="xs" onChange={add} resetRef={resetRef} loading={upload.isPending}>
          Add a file
        </UploadButton>
      }
    >
      <Failure error={upload.error} />
      {Object.entries(editor.files).map(([name, id]) => (
        <Group key={name} gap="xs" wrap="nowrap">
          <Text size="sm" truncate>
            {name}
          </Text>
          <Caption ff="monospace">{id.slice(0, 8)}</Caption>
          {used && !used.includes(name) && <Caption>Not used, so left out of the run</Caption>}
          <CloseButton
            size="sm"
            aria-label={`Remove the file ${name}`}
            onClick={() => editor.change({ files: without(editor.files, name) })}
          />
        </Group>
      ))}
    </Card>
  );
}
