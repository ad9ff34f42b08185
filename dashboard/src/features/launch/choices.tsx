import { type ComboboxItem, Text } from "@mantine/core";

import type { Api } from "../../api/client";
import { useCatalogue } from "../../api/queries";
import { figure } from "../../ui/format";
import type { Editor } from "./draft";

function about(catalogue: Api["CatalogueView"], id: string) {
  const algorithm = catalogue.algorithms.find((each) => each.id === id);
  if (algorithm?.ladder)
    return `Merkle path, with a ladder of over ${figure(algorithm.ladder.full_bytes - algorithm.ladder.condensed_bytes)} B once; ${figure(algorithm.public_key_bytes)} B key`;
  if (algorithm?.signature_bytes)
    return `${figure(algorithm.signature_bytes)} B signature, ${figure(algorithm.public_key_bytes)} B key`;
  const kem = catalogue.kems.find((each) => each.id === id);
  if (kem) return `${figure(kem.ciphertext_bytes)} B ciphertext, ${figure(kem.public_key_bytes)} B key`;
  return [...catalogue.deliveries, ...catalogue.key_deliveries].find((each) => each.id === id)?.summary;
}

/** Props for a list of a setting's values, in which an impossible one is disabled, with the reason. */
export function useChoices(setting: Api["Setting"], editor: Editor) {
  const catalogue = useCatalogue();
  const obstacle = (id: string) =>
    editor.result?.impossible[setting.key]?.[id] ??
    (setting.key === "server" ? catalogue.servers.find((each) => each.id === id)?.unavailable : null);
  const standIns = setting.takes_stand_ins ? Object.keys(editor.result?.document?.algorithms ?? {}) : [];
  return {
    data: [...new Set([...(setting.choices ?? ["true", "false"]), ...standIns])].map((value) => ({
      value,
      label: value,
      disabled: Boolean(obstacle(value)),
    })),
    maxDropdownHeight: 340,
    comboboxProps: { shadow: "md" },
    // Mantine fades a disabled option too far for its reason to be read.
    styles: { option: { opacity: 1 } },
    renderOption({ option, checked }: { option: ComboboxItem; checked?: boolean }) {
      const reason = obstacle(option.value);
      return (
        <div>
          <Text size="sm" fw={checked ? 650 : undefined} c={reason ? "dimmed" : undefined}>
            {option.value}
          </Text>
          <Text size="xs" className={reason ? "tone-caution" : "tone-quiet"}>
            {reason
              ? `Not possible: ${reason}`
              : (about(catalogue, option.value) ?? (standIns.includes(option.value) && "A stand-in"))}
          </Text>
        </div>
      );
    },
  };
}
