import { Button, CloseButton, FileButton, Group, Text } from "@mantine/core";
import { Upload } from "lucide-react";

import { Card } from "../../ui/layout";
import { Failure } from "../../ui/states";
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
        <FileButton onChange={add} resetRef={resetRef}>
          {(props) => (
            <Button
              {...props}
              variant="default"
              size="xs"
              loading={upload.isPending}
              leftSection={<Upload size={15} />}
            >
              Add a file
            </Button>
          )}
        </FileButton>
      }
    >
      <Failure error={upload.error} />
      {Object.entries(editor.files).map(([name, id]) => (
        <Group key={name} gap="xs" wrap="nowrap">
          <Text size="sm" truncate>
            {name}
          </Text>
          <Text size="xs" c="dimmed" ff="monospace">
            {id.slice(0, 8)}
          </Text>
          {used && !used.includes(name) && (
            <Text size="xs" c="dimmed">
              Not used, so left out of the run
            </Text>
          )}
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
