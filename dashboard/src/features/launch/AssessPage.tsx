import { Button, FileInput, Group, MultiSelect, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Play, Upload } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api, ApiError, body } from "../../api/client";
import { useKind } from "../../api/kind";
import { useCatalogue, useMayLaunch } from "../../api/queries";
import { Caption, Card, Page } from "../../ui/layout";
import { Failure, Notice } from "../../ui/states";
import { withFile } from "./draft";
import { newIdempotencyKey, startRun } from "./startRun";
import { ViewersNotice } from "./ViewersNotice";
import { unitLabel, withUnit } from "./units";
import { upload } from "./uploads";

const FILES = ["zone.file", "queries.file"] as const;
const TEXTS = ["zone.name", "queries_per_second", "churn"];
const LIMITS = ["tcp_share", "bandwidth", "window", "memory_gb", "cores"].map((key) => `limits.${key}`);
const DESCRIPTIONS: Record<string, string> = {
  "zone.file":
    "Signed or not, plain or gzip. Everyone who can sign in to this lab can download it, and the query file, until you delete the run.",
  "zone.name": "Its origin, such as example.com.",
};

function AssessForm() {
  const navigate = useNavigate();
  const catalogue = useCatalogue();
  const { settings } = useKind("assessment");
  const settingOf = (key: string) => settings.find((each) => each.key === key)!;
  const [typed, setTyped] = useState<Record<string, string>>({});
  const [chosen, setChosen] = useState<Record<string, File | null>>({});
  const [algorithms, setAlgorithms] = useState<string[]>([]);
  const [idempotencyKey, setIdempotencyKey] = useState(newIdempotencyKey);

  const assess = useMutation({
    async mutationFn() {
      const given = Object.entries(typed).filter(([, text]) => text.trim());
      const values = Object.fromEntries(
        given.map(([key, text]) => [key, withUnit(text.trim(), settingOf(key))]),
      );
      const files: Record<string, string> = {};
      for (const key of FILES) {
        const file = chosen[key];
        if (!file) continue;
        const name = file.name in files ? `queries-${file.name}` : file.name;
        files[name] = await upload(file, catalogue.limits.upload_bytes).catch((error: Error) => {
          throw new Error(`${file.name}: ${error.message}`);
        });
        values[key] = name;
      }
      const request = { settings: values, algorithms, files };
      const { yaml } = await body(api.POST("/api/v1/assessments", { body: request }));
      return startRun({ yaml, files, tags: [] }, idempotencyKey);
    },
    onSuccess: (run) => navigate(`/runs/${run.id}`),
  });
  function edited() {
    setIdempotencyKey(newIdempotencyKey());
    assess.reset();
  }

  const problems = assess.error instanceof ApiError ? assess.error.problems : [];
  const isPlaced =
    problems.length > 0 &&
    problems.every(({ field }) => [...FILES, ...TEXTS, ...LIMITS].includes(field ?? ""));
  const frame = (key: string) => ({
    label: settingOf(key).label,
    description: DESCRIPTIONS[key] ?? settingOf(key).description,
    required: key.startsWith("zone."),
    error: problems
      .filter(({ field }) => field === key)
      .map(withFile)
      .join(". "),
  });
  const textField = (key: string) => (
    <TextInput
      key={key}
      {...frame(key)}
      value={typed[key] ?? ""}
      autoComplete="off"
      rightSection={<Caption>{unitLabel(settingOf(key))}</Caption>}
      rightSectionWidth={56}
      onChange={({ target }) => {
        setTyped({ ...typed, [key]: target.value });
        edited();
      }}
    />
  );
  const fileField = (key: string) => (
    <FileInput
      {...frame(key)}
      value={chosen[key] ?? null}
      placeholder="Choose a file"
      leftSection={<Upload size={15} />}
      clearable
      clearButtonProps={{ "aria-label": `Remove the ${settingOf(key).label.toLowerCase()}` }}
      onChange={(file) => {
        setChosen({ ...chosen, [key]: file });
        edited();
      }}
    />
  );

  return (
    <Stack
      component="form"
      maw={860}
      onSubmit={(event) => {
        event.preventDefault();
        assess.mutate();
      }}
    >
      <Card title="The zone and its traffic">
        <SimpleGrid cols={{ base: 1, sm: 2 }}>
          {fileField("zone.file")}
          {textField("zone.name")}
          {fileField("queries.file")}
          {textField("queries_per_second")}
          {textField("churn")}
          <MultiSelect
            label="Algorithms"
            description="To set beside today's. If empty, a shortlist."
            data={catalogue.algorithms.filter((each) => !each.ladder).map(({ id }) => id)}
            value={algorithms}
            searchable
            onChange={(ids) => {
              setAlgorithms(ids);
              edited();
            }}
          />
        </SimpleGrid>
      </Card>
      <Card title="Your limits" about="The report says what fits them, and which of them it had to assume.">
        <SimpleGrid cols={{ base: 1, sm: 2 }}>{LIMITS.map(textField)}</SimpleGrid>
      </Card>
      {isPlaced ? (
        <Notice tone="bad">Correct the marked fields, and try again.</Notice>
      ) : (
        <Failure error={assess.error} />
      )}
      <Group>
        <Button
          type="submit"
          leftSection={<Play size={16} />}
          loading={assess.isPending}
          disabled={!chosen["zone.file"]}
        >
          Assess
        </Button>
      </Group>
    </Stack>
  );
}

export default function AssessPage() {
  if (!useMayLaunch()) return <ViewersNotice />;
  return (
    <Page
      title="Assess a zone"
      about="What would post-quantum DNSSEC cost it? The run ends with a report to hand over, as PDF or HTML."
    >
      <AssessForm />
    </Page>
  );
}
