import { COUNT_COLUMNS } from "../../../charts/estimates";
import { Figure } from "../../../charts/Figure";
import { LineChart, type Series } from "../../../charts/LineChart";
import { roundTripMarks } from "../../../charts/marks";
import type { Column } from "../../../ui/DataTable";
import { cellLabel, failureNote, quantity } from "../../../ui/format";
import type { ViewProps } from "../../../ui/view";
import { type Cell, useShownCells } from "../cells";
import { MetricBars } from "../MetricBars";

const TABLED = [5, 10, 25, 50, 75, 90, 95, 99];
const MARKED = [50, 95];

function curve(cell: Cell): Series {
  const points = (cell.figures?.latency_quantiles_ms ?? []).flatMap((ms, index) =>
    ms === null
      ? []
      : {
          x: ms,
          y: index + 1,
          hint: MARKED.includes(index + 1) ? `${index + 1}th percentile ${quantity(ms, "ms")}` : undefined,
        },
  );
  return { ...cell, label: cellLabel(cell), warning: failureNote(cell.figures), points };
}

const COLUMNS: Column<Cell>[] = [
  { head: "Cell", value: cellLabel },
  { head: "Least (ms)", kind: "number", value: (cell) => cell.figures?.latency_min_ms },
  ...TABLED.map((percent): Column<Cell> => ({
    head: `p${percent} (ms)`,
    kind: "number",
    value: (cell) => cell.figures?.latency_quantiles_ms[percent - 1],
  })),
  { head: "Slowest answer (ms)", kind: "number", value: (cell) => cell.figures?.latency_max_ms },
  ...COUNT_COLUMNS,
];

export default function Latency({ run }: ViewProps) {
  const { cells, controls } = useShownCells(run);
  const measured = cells.filter((cell) => cell.figures);
  return (
    <>
      {controls}
      <Figure
        title="Latency distribution"
        rows={measured}
        columns={COLUMNS}
        about="Markers are the median and the 95th percentile. A curve ends where queries fail, or are too few for a higher percentile. Point at one to single it out."
      >
        {(width) => (
          <LineChart
            width={width}
            shape="steps"
            series={measured.map(curve)}
            x={{ title: "Latency at the client (ms)", marks: roundTripMarks(measured) }}
            y={{ title: "Share of all queries (%)", end: 100 }}
          />
        )}
      </Figure>
      <MetricBars cells={cells} metric="latency_p95_ms" />
      <MetricBars
        cells={cells}
        metric="upstream_round_trips"
        about="The longest chain of request and reply between resolver and name servers. The client's own round trip comes on top."
      />
    </>
  );
}
