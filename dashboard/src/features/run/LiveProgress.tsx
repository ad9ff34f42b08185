import { Group, Progress, SimpleGrid, Stack, Text } from "@mantine/core";

import type { Api } from "../../api/client";
import { useLiveProgress } from "../../api/live";
import { counted, figure, labelOf } from "../../ui/format";
import { Caption, Card } from "../../ui/layout";
import { Failure } from "../../ui/states";
import { TrialCounts } from "../../ui/Status";

export function LiveProgress({ run }: { run: Api["RunDetail"] }) {
  const { data: progress, error } = useLiveProgress(run);
  const { trials, queue_position } = progress ?? run;
  return (
    <Card
      title="Progress"
      about={
        queue_position
          ? `Number ${queue_position} in the queue.`
          : `${figure(trials.total - trials.pending)} of ${counted(trials.total, "trial")} ended. Results fill in as they do.`
      }
      actions={<TrialCounts counts={trials} />}
    >
      <Progress value={100 * (progress?.share_done ?? 0)} aria-label="Share done" />
      <Failure error={error} />
      {progress && progress.active.length > 0 && (
        <SimpleGrid cols={{ base: 1, sm: 2, md: 3 }} verticalSpacing="xs">
          {progress.active.map(({ trial, labels, phase, queries_done, queries_total }) => (
            <Stack key={trial} gap={0}>
              <Text size="sm" truncate>
                {labelOf(labels)}
              </Text>
              <Group gap="xs">
                <Caption>
                  Trial {trial}: {phase}
                  {queries_done > 0 && `, ${figure(queries_done)} of ${figure(queries_total)} queries`}
                </Caption>
              </Group>
            </Stack>
          ))}
        </SimpleGrid>
      )}
    </Card>
  );
}
