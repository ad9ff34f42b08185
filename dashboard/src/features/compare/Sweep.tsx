import type { Api } from "../../api/client";
import { useKind } from "../../api/kind";
import { COUNT_COLUMNS, estimateColumns, plotted } from "../../charts/estimates";
import { Figure } from "../../charts/Figure";
import { LineChart, type Series } from "../../charts/LineChart";
import { marksFor } from "../../charts/marks";
import { axisTitle, estimate, joined, labelOf } from "../../ui/format";
import { Notice } from "../../ui/states";
import { useUrl } from "../../ui/url";
import { UrlSelect } from "../../ui/UrlSelect";
import type { Row } from "./verdict";

const MAX_SERIES = 40;
/** Values that span this factor or more get a logarithmic axis. */
const WIDE_SPAN = 50;

export const isNumeric = (rows: Row[], key: string) =>
  rows.every(({ settings }) => !settings[key] || settings[key].number !== null);

/** The setting that the URL names, or else the first with numbers. */
export function useSwept(comparison: Api["Comparison"]) {
  const asked = useUrl()[0].get("against");
  const keys = comparison.differing_settings.filter((key) => key !== "seed");
  return {
    keys,
    against:
      keys.find((key) => key === asked) ?? keys.find((key) => isNumeric(comparison.rows, key)) ?? keys[0],
  };
}

/** Rows that agree on every other setting share a line, even across runs, unless two would share a point. */
function linesOf(rows: Row[], keys: string[], against: string) {
  const settingsOf = (row: Row) =>
    labelOf(
      Object.fromEntries(
        keys.flatMap((key) => (key !== against && row.settings[key] ? [[key, row.settings[key].text]] : [])),
      ),
    );
  const names = [
    settingsOf,
    (row: Row) => joined(`${row.run_name} ${row.run_id.slice(0, 6)}`, settingsOf(row)),
  ];
  const nameOf =
    names.find(
      (name) =>
        new Set(rows.map((row) => `${name(row)}\n${row.settings[against]?.text}`)).size === rows.length,
    ) ?? ((row: Row) => row.label);
  const lines = new Map<string, Row[]>();
  for (const row of rows) lines.set(nameOf(row), [...(lines.get(nameOf(row)) ?? []), row]);
  return [...lines];
}

interface Props {
  comparison: Api["Comparison"];
  metric: Api["MetricInfo"];
  about?: string;
}

export function Sweep({ comparison, metric, about }: Props) {
  const { keys, against } = useSwept(comparison);
  const kind = useKind();
  const setting = kind.settings.find(({ key }) => key === against);
  if (!against) return null;

  const rows = comparison.rows.filter((row) => row.settings[against]);
  const numeric = isNumeric(rows, against);
  const texts = [...new Set(rows.map((row) => row.settings[against]!.text))];
  const place = (row: Row) =>
    numeric ? row.settings[against]!.number! : texts.indexOf(row.settings[against]!.text);
  const ticks = [...new Map(rows.map((row) => [place(row), row.settings[against]!.text]))]
    .map(([value, text]) => ({ value, text }))
    .sort((a, b) => a.value - b.value);
  const lowest = ticks[0]?.value ?? 0;
  const logarithmic = numeric && lowest > 0 && ticks.at(-1)!.value / lowest >= WIDE_SPAN;
  const lines = linesOf(rows, keys, against);

  const series = lines.slice(0, MAX_SERIES).map(([label, own]): Series => ({
    label: label || metric.label,
    // A line that crosses algorithms has no one algorithm's colour.
    algorithm: own.every(({ algorithm }) => algorithm === own[0]!.algorithm) ? own[0]!.algorithm : "",
    delivery: own[0]!.delivery,
    points: own
      .toSorted((a, b) => place(a) - place(b))
      .map((row) => {
        const { value, low, high } = plotted(row, metric);
        return {
          x: place(row),
          y: value,
          low,
          high,
          hint: estimate(row.figures?.metrics[metric.id], metric.unit),
        };
      }),
  }));
  const gaps = rows.filter((row) => plotted(row, metric).value === null).length;
  const title = [
    `${setting?.label ?? against} (${against})`,
    logarithmic && "logarithmic",
    series.some(({ points }) => points.some(({ low, high }) => low !== high)) && "whiskers: 95% interval",
    gaps > 0 && `${gaps} of ${rows.length} points have no figure`,
  ];

  return (
    <>
      <Figure
        title={`${metric.label} against ${against}`}
        about={about}
        rows={rows}
        controls={
          <UrlSelect size="xs" aria-label="Swept setting" value={against} data={keys} param="against" />
        }
        columns={[
          { head: "Row", value: (row) => row.label },
          { head: against, value: (row) => row.settings[against]?.text },
          ...estimateColumns(metric),
          ...(kind.sampled ? COUNT_COLUMNS : []),
        ]}
      >
        {(width) => (
          <LineChart
            width={width}
            series={series}
            shape={numeric ? "lines" : "dots"}
            x={{ title: title.filter(Boolean).join("; "), ticks, logarithmic }}
            y={{ title: axisTitle(metric), marks: marksFor(metric.unit, rows) }}
          />
        )}
      </Figure>
      {lines.length > MAX_SERIES && (
        <Notice tone="quiet">
          The chart draws the first {MAX_SERIES} of {lines.length} lines. Its table has them all.
        </Notice>
      )}
    </>
  );
}
