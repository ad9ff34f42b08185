import { Button, Group, Loader, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import type { Api } from "../../api/client";
import { counted, duration, labelOf } from "../../ui/format";
import { Caption, Card } from "../../ui/layout";
import { Failure, Notice, Warnings } from "../../ui/states";
import { type Editor, withFile } from "./draft";
import { newIdempotencyKey, startRun } from "./startRun";
import { Unfinished } from "./Unfinished";
import { useUploads } from "./uploads";

const SHOWN_CELLS = 4;

function Unsupported({ cells }: { cells: Api["UnsupportedCell"][] }) {
  return (
    <Notice tone="caution">
      {counted(cells.length, "cell")} cannot be measured, and will be listed as unsupported.
      {cells.slice(0, SHOWN_CELLS).map(({ labels, reason }, index) => (
        <Text key={index} size="xs" mt={4}>
          <b>{labelOf(labels)}</b> {reason}
        </Text>
      ))}
    </Notice>
  );
}

/** A long list scrolls, so that it does not push the YAML off the screen. */
function Problems({ of }: { of: Api["PlacedProblem"][] }) {
  return (
    <>
      {of.length > 1 && <Caption>{counted(of.length, "problem")}</Caption>}
      <Stack gap="xs" mah={170} style={{ overflowY: "auto" }} role="group" aria-label="Problems" tabIndex={0}>
        {of.map((problem, index) => (
          <Notice key={index} tone="bad">
            {problem.place && !problem.file && `Line ${problem.place.line}: `}
            {withFile(problem)}
          </Notice>
        ))}
      </Stack>
    </>
  );
}

export function Plan({ editor }: { editor: Editor }) {
  const navigate = useNavigate();
  const { check, current, yaml = "", files, tags } = editor;
  const plan = check.data?.plan;
  const problems = check.data?.problems ?? [];
  const uploads = useUploads(editor.key);
  const isUnfinished = uploads.length > 0 || Boolean(editor.unmerged) || editor.refusedAxes.length > 0;
  const [keyPrefix] = useState(newIdempotencyKey);
  const launch = useMutation({
    mutationFn: () => startRun({ yaml, files, tags }, `${keyPrefix}-${editor.revision}`),
    async onSuccess(run) {
      await navigate(`/runs/${run.id}`);
      editor.discard();
    },
  });

  return (
    <Card
      title="Plan"
      actions={!current && !check.error && <Loader size={16} role="status" aria-label="Checking" />}
    >
      <Failure error={check.error} retry={check.refetch} />
      {problems.length > 0 && <Problems of={problems} />}
      {plan && (
        <Stack gap={2} aria-live="polite">
          <Group gap="xs" align="baseline">
            <Text fz={22} fw={620}>
              {counted(plan.trials, "trial")}
            </Text>
            <Text c="dimmed">about {duration(plan.estimated_seconds)}</Text>
          </Group>
          <Caption>
            {counted(plan.cells, "cell")}
            {plan.queries > 0 && `, ${counted(plan.queries, "query", "queries")}`}. {plan.estimate_note}
          </Caption>
        </Stack>
      )}
      {plan && plan.unsupported.length > 0 && <Unsupported cells={plan.unsupported} />}
      <Warnings of={plan?.warnings} />
      <Unfinished editor={editor} uploads={uploads} />
      <Failure error={launch.error} />
      <Button
        leftSection={<Play size={16} />}
        disabled={!current || !plan || isUnfinished}
        loading={launch.isPending}
        onClick={() => launch.mutate()}
      >
        Launch
      </Button>
    </Card>
  );
}
