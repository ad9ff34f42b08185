import type { Api } from "../../api/client";
import { capitalised } from "../../ui/format";

const viewId = (view: string) => view.toLowerCase().replace(/\W+/g, "-");

/** What a report has to show, in one of its views or in all. */
export function partsOf(report: Api["Report"], id?: string) {
  const here = ({ view }: { view: string }) => id === undefined || viewId(view) === id;
  return {
    tables: report.tables.filter((table) => here(table) && table.rows.length > 0),
    charts: report.charts.filter((chart) => here(chart) && chart.bars.some(({ value }) => value !== null)),
  };
}

/** A tab for each view that has anything. */
export function reportTabs(report: Api["Report"]) {
  const { tables, charts } = partsOf(report);
  return [...new Set([...tables, ...charts].map(({ view }) => view))].map((view) => ({
    id: viewId(view),
    label: capitalised(view),
  }));
}
