import { SimpleGrid } from "@mantine/core";

import type { Api } from "../../api/client";
import { download } from "../../api/download";
import { BarChart } from "../../charts/BarChart";
import { Figure } from "../../charts/Figure";
import { lookOfSeries } from "../../charts/look";
import { joined } from "../../ui/format";
import { useUrl } from "../../ui/url";
import { UrlSelect } from "../../ui/UrlSelect";

/** As in analysis/report_charts.py, so that a page here is a page of the export. */
const PANELS_A_PAGE = 6;

interface Props {
  runId: string;
  chart: Api["ReportChart"];
}

const labelOf = ({ group, series }: Api["ReportBar"]) => joined(group, series);

function Panel({ runId, chart, panel, page }: Props & { panel: string; page: number }) {
  const series = [...new Set(chart.bars.map((bar) => bar.series).filter(Boolean))];
  const own = chart.bars.filter((bar) => bar.panel === panel);
  const groups = [...new Set(own.map(({ group }) => group))];
  const rows = own.toSorted((a, b) => groups.indexOf(a.group) - groups.indexOf(b.group));
  const marks = (chart.marks ?? []).filter((mark) => (mark.panel ?? panel) === panel);
  const bars = rows.map((bar) => {
    const { value, standard_error: error } = bar;
    return {
      ...bar,
      label: labelOf(bar),
      look: lookOfSeries(bar.algorithm, series.indexOf(bar.series)),
      ...(value !== null && error && { low: value - error, high: value + error }),
    };
  });
  const caption = [
    chart.axis,
    chart.logarithmic && "logarithmic",
    rows.some((bar) => bar.standard_error) && "whiskers: standard error",
  ];
  const whole = (format: Api["PlotFormat"]) =>
    download("/api/v1/runs/{run_id}/report/charts/{chart_id}", {
      path: { run_id: runId, chart_id: chart.id },
      query: { format, page },
    });

  return (
    <Figure
      title={[chart.title, panel].filter(Boolean).join(": ")}
      rows={rows}
      columns={[
        { head: "Bar", value: labelOf },
        { head: chart.axis, kind: "number", value: (bar) => bar.value, show: (bar) => bar.text },
        { head: "Standard error", kind: "number", value: (bar) => bar.standard_error },
      ]}
      moreExports={{ "Every panel, for a paper": { PDF: () => whole("pdf") } }}
    >
      {(width) => (
        <BarChart
          width={width}
          bars={bars}
          logarithmic={chart.logarithmic}
          title={caption.filter(Boolean).join("; ")}
          marks={{
            at: () => marks.map(({ value }) => value),
            note: `dotted: ${marks.map(({ label }) => label).join(", ")}`,
          }}
        />
      )}
    </Figure>
  );
}

export function ReportChart({ runId, chart }: Props) {
  const [params] = useUrl();
  const panels = [...new Set(chart.bars.filter(({ value }) => value !== null).map(({ panel }) => panel))];
  const pages = Array.from({ length: Math.ceil(panels.length / PANELS_A_PAGE) }, (_, index) =>
    panels.slice(index * PANELS_A_PAGE, (index + 1) * PANELS_A_PAGE),
  );
  const asked = Number(params.get(`panels.${chart.id}`));
  const page = pages[asked - 1] ? asked : 1;
  return (
    <>
      {pages.length > 1 && (
        <UrlSelect
          label={chart.title}
          maw={480}
          value={page}
          data={pages.map((each, index) => ({
            value: `${index + 1}`,
            label: `${each[0]} to ${each.at(-1)}`,
          }))}
          param={`panels.${chart.id}`}
        />
      )}
      <SimpleGrid cols={{ base: 1, md: Math.min(2, panels.length) }} style={{ alignItems: "start" }}>
        {pages[page - 1]?.map((panel) => (
          <Panel key={panel} {...{ runId, chart, panel, page }} />
        ))}
      </SimpleGrid>
    </>
  );
}
