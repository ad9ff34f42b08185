import type { Api } from "../api/client";
import type { Column } from "../ui/DataTable";
import { axisTitle, capitalised, scaled } from "../ui/format";

type Measured = { figures: Api["Figures"] | null };

/** Shares are drawn and tabled as percentages, and storage as MB. */
export const onAxis = (value: number | null | undefined, metric: Api["MetricInfo"]) =>
  value == null ? null : scaled(value, metric.unit);

export function plotted({ figures }: Measured, metric: Api["MetricInfo"]) {
  const found = figures?.metrics[metric.id];
  return {
    value: onAxis(found?.value, metric),
    low: onAxis(found?.low, metric),
    high: onAxis(found?.high, metric),
  };
}

export const estimateColumns = (metric: Api["MetricInfo"]): Column<Measured>[] => [
  { head: axisTitle(metric), kind: "number", value: (row) => plotted(row, metric).value },
  { head: "95% interval, low", kind: "number", value: (row) => plotted(row, metric).low },
  { head: "95% interval, high", kind: "number", value: (row) => plotted(row, metric).high },
  { head: "Why no interval", value: (row) => row.figures?.metrics[metric.id]?.no_interval },
];

export const COUNT_COLUMNS: Column<Measured>[] = (["queries", "failed", "bogus"] as const).map((key) => ({
  head: capitalised(key),
  kind: "number",
  value: (row) => row.figures?.[key],
}));
