import { Group } from "@mantine/core";
import { CircleCheck, CircleDashed } from "lucide-react";

import { useKind } from "../../../api/kind";
import { type Column, TableCard } from "../../../ui/DataTable";
import { cellLabel, figure, MISSING, quantity } from "../../../ui/format";
import { TextLink } from "../../../ui/layout";
import { Empty } from "../../../ui/states";
import { Status } from "../../../ui/Status";
import type { ViewProps } from "../../../ui/view";
import type { Cell } from "../cells";

const SIGNS = [
  "unanswered_share",
  "lost_packets_per_query",
  "retransmissions_per_query",
  "tcp_retransmissions_per_query",
  "fallbacks_per_query",
];
const LINKED_TRIALS = 6;

function TrialLinks({ run, trials, query = "" }: ViewProps & { trials: number[]; query?: string }) {
  return (
    <Group gap="xs" wrap="nowrap">
      {trials.slice(0, LINKED_TRIALS).map((number) => (
        <TextLink key={number} to={`/runs/${run.id}/trials/${number}${query}`} aria-label={`Trial ${number}`}>
          {number}
        </TextLink>
      ))}
      {trials.length > LINKED_TRIALS && `and ${figure(trials.length - LINKED_TRIALS)} more`}
    </Group>
  );
}

export default function Failures({ run }: ViewProps) {
  const { metrics, sampled } = useKind();
  const signs = metrics.filter(({ id }) => SIGNS.includes(id));
  const missing = run.cells.flatMap((cell) => cell.missing.map((each) => ({ ...each, cell })));
  const troubled = run.cells.filter(
    ({ figures }) => figures?.insecure || SIGNS.some((id) => figures?.metrics[id]?.value),
  );

  if (!missing.length && !troubled.length) {
    return run.trials.pending ? (
      <Empty
        icon={CircleDashed}
        title="No failures so far"
        text={`${figure(run.trials.pending)} of ${figure(run.trials.total)} trials have not ended.`}
      />
    ) : (
      <Empty
        icon={CircleCheck}
        title="No failures"
        text={
          sampled
            ? "Every trial was measured and every answer was secure. No loss, retransmission or fallback was recorded."
            : "Every trial was measured."
        }
      />
    );
  }
  return (
    <>
      {missing.length > 0 && (
        <TableCard
          title="Trials without figures"
          about="Failed: it broke, or did not fit. Invalid: the machine disturbed it. Unsupported: these settings cannot be measured."
          rows={missing}
          maxHeight={560}
          columns={[
            { head: "Cell", value: ({ cell }) => cellLabel(cell) },
            { head: "Status", show: ({ status }) => <Status status={status} /> },
            { head: "Reason", kind: "prose", value: ({ reason }) => reason ?? MISSING },
            { head: "Trials", show: ({ trials }) => <TrialLinks run={run} trials={trials} /> },
          ]}
        />
      )}
      {troubled.length > 0 && (
        <TableCard
          title="Failed queries, losses and fallbacks"
          about="These are results: the trials that met them were measured. Each trial lists its queries' errors."
          label="Cells with failed queries, losses or fallbacks"
          rows={troubled}
          maxHeight={560}
          columns={[
            { head: "Cell", value: cellLabel },
            ...(["Queries", "Failed", "Bogus", "Insecure"] as const).map((head): Column<Cell> => ({
              head,
              kind: "number",
              value: (cell) => cell.figures?.[head.toLowerCase() as Lowercase<typeof head>],
            })),
            ...signs.map(({ id, label, unit }): Column<Cell> => ({
              head: label,
              kind: "number",
              value: (cell) => quantity(cell.figures?.metrics[id]?.value, unit),
            })),
            {
              head: "Trials",
              show: ({ trials }) => <TrialLinks run={run} trials={trials} query="?order=slowest" />,
            },
          ]}
        />
      )}
    </>
  );
}
