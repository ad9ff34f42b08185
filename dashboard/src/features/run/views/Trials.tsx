import { Checkbox } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import type { Api } from "../../../api/client";
import { useKind } from "../../../api/kind";
import { trialsQuery } from "../../../api/queries";
import { type Column, DataTable } from "../../../ui/DataTable";
import { axisTitle, marked, scaled } from "../../../ui/format";
import { Card, TextLink } from "../../../ui/layout";
import { Pages, usePage } from "../../../ui/Pages";
import { CompareButton, useSelection } from "../../../ui/selection";
import { Loaded } from "../../../ui/states";
import { Status } from "../../../ui/Status";
import type { ViewProps } from "../../../ui/view";

type TrialColumn = Column<Api["TrialSummary"]>;

const PAGE_SIZE = 50;
const METRICS = {
  latency_p50_ms: "Median (ms)",
  latency_p95_ms: "p95 (ms)",
  latency_p99_ms: "p99 (ms)",
  latency_p999_ms: "p99.9 (ms)",
  upstream_round_trips: "Round trips",
  upstream_rx_bytes: "Bytes received",
};
const QUERY_COLUMNS: TrialColumn[] = [
  { head: "Queries", kind: "number", value: ({ queries }) => queries },
  { head: "Failed or bogus", kind: "number", value: ({ unanswered }) => unanswered },
  ...Object.entries(METRICS).map(([id, head]): TrialColumn => ({
    head,
    kind: "number",
    value: ({ metrics }) => metrics[id],
  })),
];

const keyColumns = ({ metrics, key_metrics }: Api["KindInfo"]) =>
  metrics
    .filter(({ id }) => key_metrics.includes(id))
    .map((metric): TrialColumn => ({
      head: axisTitle(metric),
      kind: "number",
      value: ({ metrics: { [metric.id]: value } }) => value && scaled(value, metric.unit),
    }));

export default function Trials({ run }: ViewProps) {
  const trials = useQuery(trialsQuery(run.id, usePage(PAGE_SIZE, run.trials.total)));
  const kind = useKind();
  const { chosen, box } = useSelection();
  const columns: TrialColumn[] = [
    {
      head: "Select",
      kind: "control",
      show: ({ ref, number }) => <Checkbox size="xs" {...box(ref, `trial ${number}`)} />,
    },
    {
      head: "Trial",
      show: ({ number }) => <TextLink to={`/runs/${run.id}/trials/${number}`}>Trial {number}</TextLink>,
    },
    ...Object.keys(run.matrix).map((key): TrialColumn => ({
      head: key,
      value: ({ labels }) => marked(labels[key] ?? "", run.cells),
    })),
    {
      head: "Status",
      show: ({ status, reason }) => (
        <span title={reason ?? undefined}>
          <Status status={status} />
        </span>
      ),
    },
    ...(kind.sampled ? QUERY_COLUMNS : keyColumns(kind)),
  ];
  return (
    <Card
      title="Trials"
      about={`Open a trial for its ${kind.sampled ? "queries, counters" : "readings"} and logs.`}
      actions={<CompareButton small refs={chosen} />}
    >
      <Loaded query={trials}>
        {({ items }) => <DataTable label="Trials" rows={items} columns={columns} />}
      </Loaded>
      <Pages total={run.trials.total} size={PAGE_SIZE} noun="trials" />
    </Card>
  );
}
