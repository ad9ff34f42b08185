import { Button, Menu, Modal } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";

import { Failure } from "./states";

type Export = () => Promise<void> | void;

/** By heading, then by label. An entry that is false is disabled. */
export type Exports = Record<string, Record<string, Export | false>>;

export function ExportMenu({ exports, of, small }: { exports: Exports; of: string; small?: boolean }) {
  const saving = useMutation({ mutationFn: async (run: Export) => run() });
  return (
    <>
      <Menu>
        <Menu.Target>
          <Button
            variant="default"
            size={small ? "xs" : "sm"}
            leftSection={<Download size={15} />}
            loading={saving.isPending}
            aria-label={`Export ${of}`}
          >
            Export
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(exports).map(([heading, entries]) => (
            <div key={heading} role="group" aria-label={heading}>
              <Menu.Label aria-hidden>{heading}</Menu.Label>
              {Object.entries(entries).map(([label, run]) => (
                <Menu.Item key={label} py={4} disabled={!run} onClick={() => run && saving.mutate(run)}>
                  {label}
                </Menu.Item>
              ))}
            </div>
          ))}
        </Menu.Dropdown>
      </Menu>
      {saving.error && (
        <Modal opened onClose={saving.reset} title="The export failed">
          <Failure error={saving.error} />
        </Modal>
      )}
    </>
  );
}

export const TABLE_FORMATS = { csv: "CSV", json: "JSON", md: "Markdown", tex: "LaTeX" } as const;

export const inFormats = <Format extends string>(
  labels: Record<Format, string>,
  save: (format: Format) => Promise<void>,
) =>
  Object.fromEntries((Object.keys(labels) as Format[]).map((format) => [labels[format], () => save(format)]));
