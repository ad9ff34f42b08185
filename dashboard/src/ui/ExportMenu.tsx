import { Button, Loader, Menu } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useRef } from "react";

import { Dialog } from "./Dialog";
import { Failure } from "./states";

type Export = () => Promise<void> | void;

/** By heading, then by label. An entry that is false is disabled. */
export type Exports = Record<string, Record<string, Export | false>>;

interface Props {
  exports: Exports;
  of: string;
  label?: string;
  small?: boolean;
}

export function ExportMenu({ exports, of, label: title = "Export", small }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const saving = useMutation({ mutationFn: async (run: Export) => run() });
  return (
    <>
      <Menu>
        <Menu.Target>
          <Button
            variant="default"
            size={small ? "xs" : "sm"}
            ref={button}
            // Not `loading`, which disables the button, and so loses the focus.
            leftSection={
              saving.isPending ? <Loader size={15} color="currentColor" /> : <Download size={15} />
            }
            aria-busy={saving.isPending}
            aria-label={`Export ${of}`}
          >
            {title}
          </Button>
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(exports).map(([heading, entries]) => (
            <div key={heading} role="group" aria-label={heading}>
              <Menu.Label aria-hidden>{heading}</Menu.Label>
              {Object.entries(entries).map(([label, run]) => (
                <Menu.Item
                  key={label}
                  py={4}
                  disabled={!run || saving.isPending}
                  onClick={() => run && saving.mutate(run)}
                >
                  {label}
                </Menu.Item>
              ))}
            </div>
          ))}
        </Menu.Dropdown>
      </Menu>
      {saving.error && (
        <Dialog title="The export failed" close={saving.reset} opener={button}>
          <Failure error={saving.error} />
        </Dialog>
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
