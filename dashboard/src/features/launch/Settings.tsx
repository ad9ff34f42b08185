import { Accordion, Group, Paper, SimpleGrid, Stack, Text, TextInput, Title } from "@mantine/core";
import { useState } from "react";

import type { Api } from "../../api/client";
import { useKind } from "../../api/kind";
import { counted } from "../../ui/format";
import { type Editor, problemAt } from "./draft";
import { type FieldProps, FIELDS } from "./fields";
import type { Form } from "./form";

/** By the first part of a setting's group, in the order shown. A group that is not here comes last, under its own name. */
const SECTIONS: Record<string, string> = {
  zone: "Zone",
  queries: "Queries",
  "": "Signing and delivery",
  link: "Network",
  workload: "Workload",
  ramp: "Load ramp",
  zones: "Zones",
  leaves: "Many leaves",
  ttl: "TTLs",
  links: "Single links",
  answers: "Answers",
  transport: "Transport",
  tcp: "TCP",
  connections: "TCP connections",
  measurement: "Measurement",
};

const sectionOf = (setting: Api["Setting"]) => setting.group.split(".")[0] ?? "";

function Field(props: FieldProps) {
  const { setting, form } = props;
  const Input = FIELDS[setting.kind];
  if (setting.key in form.matrix) {
    return (
      <TextInput
        label={setting.label}
        description={setting.description}
        placeholder="varied by the matrix"
        disabled
      />
    );
  }
  return Input && <Input {...props} />;
}

export function Settings({ editor, form }: { editor: Editor; form: Form }) {
  const { settings, sampled } = useKind();
  const [open, setOpen] = useState(["top", "link", "workload", "zone", "queries"]);
  const sections = [...new Set([...Object.keys(SECTIONS), ...settings.map(sectionOf)])].filter((section) =>
    settings.some((setting) => sectionOf(setting) === section),
  );

  return (
    <Paper p={0} style={{ overflow: "hidden" }}>
      <Accordion multiple value={open} onChange={setOpen} order={2} transitionDuration={0} mb={-1}>
        {sections.map((section) => {
          const own = settings.filter((setting) => sectionOf(setting) === section);
          const set = own.filter(({ key }) => key in form.settings).length;
          const wrong = own.filter(({ key }) => !(key in form.matrix) && problemAt(editor, key)).length;
          const id = section || "top";
          return (
            <Accordion.Item key={id} value={id} style={{ borderColor: "var(--line)" }}>
              <Accordion.Control>
                <Group gap="sm" component="span">
                  <Text span fw={620}>
                    {!section && !sampled ? "What to measure" : (SECTIONS[section] ?? section)}
                  </Text>
                  {set > 0 && (
                    <Text span size="xs" c="dimmed">
                      {set} set
                    </Text>
                  )}
                  {wrong > 0 && (
                    <Text span size="xs" className="tone-bad">
                      {counted(wrong, "problem")}
                    </Text>
                  )}
                </Group>
              </Accordion.Control>
              <Accordion.Panel>
                {open.includes(id) &&
                  [...new Set(own.map(({ group }) => group))].map((group) => (
                    <Stack key={group} gap={4} mb="xs" role="group" aria-label={group || undefined}>
                      {group !== section && (
                        <Title order={3} mt="xs">
                          {group.slice(section.length + 1)}
                        </Title>
                      )}
                      <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }}>
                        {own
                          .filter((setting) => setting.group === group)
                          .map((setting) => (
                            <Field key={setting.key} {...{ setting, editor, form }} />
                          ))}
                      </SimpleGrid>
                    </Stack>
                  ))}
              </Accordion.Panel>
            </Accordion.Item>
          );
        })}
      </Accordion>
    </Paper>
  );
}
