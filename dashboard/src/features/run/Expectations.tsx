import { List } from "@mantine/core";

import type { Api } from "../../api/client";
import { counted } from "../../ui/format";
import { Notice } from "../../ui/states";

const SHOWN = 20;

export function Expectations({ of }: { of: Api["Finding"][] }) {
  const missed = of.filter((each) => each.missed);
  if (of.length === 0) return null;
  if (missed.length === 0) return <Notice tone="quiet">All expectations were met ({of.length}).</Notice>;
  return (
    <Notice tone="bad">
      It missed {missed.length} of {counted(of.length, "expectation")}:
      <List size="sm" aria-label="Missed expectations">
        {missed.slice(0, SHOWN).map(({ text }, index) => (
          <List.Item key={index}>{text}</List.Item>
        ))}
      </List>
      {missed.length > SHOWN && "The command pqlab show lists them all."}
    </Notice>
  );
}
