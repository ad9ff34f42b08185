import type { ViewProps } from "../../../ui/view";
import { useShownCells } from "../cells";
import { Grid } from "../Grid";
import { MetricBars } from "../MetricBars";

export default function Overview({ run }: ViewProps) {
  const { cells, controls } = useShownCells(run);
  return (
    <>
      {run.headline && <p className="finding">{run.headline}</p>}
      {cells.length < run.cells.length && controls}
      <Grid run={run} cells={cells} />
      {run.headline && (
        <MetricBars
          cells={cells}
          metric="latency_p50_ms"
          second="latency_p95_ms"
          title="Latency at the client"
          about="Over all queries, with failed ones ranked last."
        />
      )}
    </>
  );
}
