import { Anchor, Group, Progress } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";

import { runsQuery } from "../../api/queries";
import { counted, figure } from "../../ui/format";
import { Caption, Card } from "../../ui/layout";
import { Status } from "../../ui/Status";
import { CancelButton } from "./actions";

const SHOWN = 8;

export function Queue() {
  const { data } = useQuery({
    ...runsQuery({ status: ["running", "queued"], limit: 1000 }),
    refetchInterval: 2000,
  });
  if (!data?.total) return null;
  const runs = data.items.toSorted((a, b) => (a.queue_position ?? 0) - (b.queue_position ?? 0));
  return (
    <Card title="Queue">
      {runs.slice(0, SHOWN).map((run) => {
        const { total, pending } = run.trials;
        return (
          <Group key={run.id} gap="sm">
            <Group w={84}>
              <Status status={run.status} />
            </Group>
            <Anchor component={Link} to={`/runs/${run.id}`} size="sm" fw={560} w={220} truncate>
              {run.name}
            </Anchor>
            <Progress
              flex="1 1 6rem"
              value={(100 * (total - pending)) / total}
              aria-label={`Progress of ${run.name}`}
            />
            <Caption w={120}>
              {run.queue_position
                ? `number ${run.queue_position} in line`
                : `${figure(total - pending)} of ${counted(total, "trial")}`}
            </Caption>
            {run.can_change && <CancelButton small run={run} />}
          </Group>
        );
      })}
      {data.total > SHOWN && <Caption>{figure(data.total - SHOWN)} more wait behind these.</Caption>}
    </Card>
  );
}
