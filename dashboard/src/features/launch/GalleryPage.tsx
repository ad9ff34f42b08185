import { Button, Group, Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { useSuspenseQuery } from "@tanstack/react-query";
import { FileText, FlaskConical, Plus } from "lucide-react";
import { Link } from "react-router";

import type { Api } from "../../api/client";
import { presetsQuery } from "../../api/queries";
import { counted, duration } from "../../ui/format";
import { Caption, Chips, Page } from "../../ui/layout";
import { Empty } from "../../ui/states";

function PresetCard({ preset }: { preset: Api["Preset"] }) {
  const [, question, rest] = /^(.*?\?)\s*(.*)$/s.exec(preset.description) ?? [
    "",
    preset.name,
    preset.description,
  ];
  return (
    <Paper component="article" className="preset" p="lg">
      <Text size="xs" fw={600} className="tone-accent">
        {preset.name}
      </Text>
      <Title order={2} lh={1.35}>
        <Link to={`/launch/edit?preset=${encodeURIComponent(preset.id)}`}>{question}</Link>
      </Title>
      <Text size="sm" c="dimmed">
        {rest}
      </Text>
      <Stack gap="xs" mt="auto" pt={4}>
        <Group gap={6}>
          <Chips of={Object.entries(preset.matrix).map(([key, values]) => `${key} × ${values.length}`)} />
        </Group>
        <Caption>
          {counted(preset.trials, "trial")} · about {duration(preset.estimated_seconds)}
        </Caption>
      </Stack>
    </Paper>
  );
}

export default function GalleryPage() {
  const presets = useSuspenseQuery(presetsQuery).data;
  return (
    <Page
      title="Launch"
      about="Start from a question. You can change every setting before it runs."
      actions={
        <>
          <Button component={Link} to="/launch/assess" variant="default" leftSection={<FileText size={16} />}>
            Assess a zone
          </Button>
          <Button component={Link} to="/launch/edit" variant="default" leftSection={<Plus size={16} />}>
            Blank experiment
          </Button>
        </>
      }
    >
      {presets.length === 0 && (
        <Empty
          icon={FlaskConical}
          title="No presets"
          text="Start pqlab serve with --presets and a folder of experiments to offer them here."
        />
      )}
      <SimpleGrid cols={{ base: 1, sm: 2, md: 3 }}>
        {presets.map((preset) => (
          <PresetCard key={preset.id} preset={preset} />
        ))}
      </SimpleGrid>
    </Page>
  );
}
