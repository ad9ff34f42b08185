import type { ReactNode } from "react";

import type { operations } from "../api/schema";
import { Chart } from "./Chart";

type PlotQuery = operations["export_plot"]["parameters"]["query"];

interface Props extends PlotQuery {
  title: string;
  about?: string;
  controls?: ReactNode;
  /** The run whose page it is on. Without one, it belongs to a comparison. */
  runId?: string;
  pageParam?: string;
}

/** A plot of runs, cells or trials. */
export function Plot({ title, about, controls, runId, pageParam, ...query }: Props) {
  return (
    <Chart
      {...{ title, about, controls, pageParam }}
      path="/api/v1/export/plot"
      params={{ query }}
      follows={runId ? ["run", runId] : ["comparison"]}
    />
  );
}
