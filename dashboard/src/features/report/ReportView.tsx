import { useSuspenseQuery } from "@tanstack/react-query";
import { useParams } from "react-router";

import { useKind } from "../../api/kind";
import { reportQuery } from "../../api/queries";
import type { ViewProps } from "../../ui/view";
import { ReportChart } from "./ReportChart";
import { ReportTable } from "./ReportTable";
import { partsOf } from "./views";

/** One view of a run's report. The service says what it holds, so a new table or chart needs nothing here. */
export default function ReportView({ run }: ViewProps) {
  const { view = "overview" } = useParams();
  const { tables, charts } = partsOf(useSuspenseQuery(reportQuery(run.id)).data, view);
  const [first, ...rest] = tables.map((table) => <ReportTable key={table.id} runId={run.id} table={table} />);
  const drawn = charts.map((chart) => <ReportChart key={chart.id} runId={run.id} chart={chart} />);
  // An overview leads with its figures, and any other view with its charts.
  return !useKind().sampled && view === "overview" ? (
    <>
      <p className="finding">{run.headline}</p>
      {[first, ...drawn, ...rest]}
    </>
  ) : (
    [...drawn, first, ...rest]
  );
}
