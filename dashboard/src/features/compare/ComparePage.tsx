import { Group, Paper, Stack } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { GitCompareArrows } from "lucide-react";

import type { Api } from "../../api/client";
import { download } from "../../api/download";
import { KindContext, useKind } from "../../api/kind";
import { useLiveComparison } from "../../api/live";
import { comparisonQuery, useCatalogue } from "../../api/queries";
import { Plot } from "../../charts/Plot";
import { ExportMenu, inFormats, TABLE_FORMATS } from "../../ui/ExportMenu";
import { Page } from "../../ui/layout";
import { MeasuredContext, MetricSelect, PercentilesContext, useMetric } from "../../ui/MetricSelect";
import { Pages, usePage } from "../../ui/Pages";
import { Empty, Loaded, Warnings } from "../../ui/states";
import { useUrl } from "../../ui/url";
import { UrlSelect } from "../../ui/UrlSelect";
import { Chooser } from "./Chooser";
import { Differences } from "./Differences";
import { Percentile, usePercentile } from "./Percentile";
import { Sweep } from "./Sweep";

/** As in a page of a plot. */
const ROWS_A_PAGE = 40;

interface Props {
  comparison: Api["Comparison"];
  selection: { select: string[]; baseline?: string };
}

function Export({ selection }: Pick<Props, "selection">) {
  const metric = useMetric().id;
  const plot = (plot: Api["Plot"]) => () =>
    download("/api/v1/export/plot", { query: { ...selection, plot, format: "pdf" } });
  const { sampled } = useKind();
  const columns = [...new Set([metric, ...(sampled ? ["unanswered_share"] : [])])];
  return (
    <ExportMenu
      of="the comparison"
      exports={{
        Table: inFormats(TABLE_FORMATS, (format) =>
          download("/api/v1/export/comparison", { query: { ...selection, format, metric: columns } }),
        ),
        ...(sampled && {
          "Plot, as PDF": {
            Latency: plot("latency"),
            Distribution: plot("distribution"),
            Tail: plot("tail"),
            Bytes: plot("bytes"),
          },
        }),
      }}
    />
  );
}

function Baseline({ comparison: { rows, baseline }, selection }: Props) {
  const runs = [...new Map(rows.map((row) => [row.run_id, `${row.run_name} ${row.run_id.slice(0, 6)}`]))];
  const groups = [
    { group: "One row, for all", items: rows.map(({ ref, label }) => ({ value: ref, label })) },
    ...(runs.length > 1
      ? [{ group: "A run, cell by cell", items: runs.map(([value, label]) => ({ value, label })) }]
      : []),
  ];
  // The address is ahead of the service while a choice loads.
  const asked = groups.flatMap(({ items }) => items).find(({ value }) => value === selection.baseline);
  return (
    <UrlSelect
      label="Baseline"
      flex="0 1 26rem"
      data={groups}
      value={asked?.value ?? baseline}
      param="baseline"
    />
  );
}

const Metric = () => (
  <>
    <MetricSelect labelled value={useMetric().id} />
    {useKind().sampled && <Percentile />}
  </>
);

function Results({ comparison, selection }: Props) {
  const metric = useMetric();
  const failures = useKind().metrics.find(({ id }) => id === "unanswered_share");
  const { offset, limit } = usePage(ROWS_A_PAGE, comparison.rows.length);
  const rows = comparison.rows.slice(offset, offset + limit);
  const someFailed = comparison.rows.some(({ figures }) => figures?.metrics.unanswered_share?.value);
  const measured = comparison.rows.some(({ figures }) => figures);
  return (
    <>
      <Warnings of={comparison.warnings} />
      <Differences comparison={comparison} rows={rows} metric={metric} />
      <Pages total={comparison.rows.length} size={ROWS_A_PAGE} noun="rows" />
      {rows.some(({ changes }) => changes[metric.id]) && (
        <Plot
          {...selection}
          plot="change"
          metric={metric.id}
          page={offset / limit + 1}
          title="Change against the baseline"
        />
      )}
      {measured && <Sweep {...{ comparison, selection, metric }} />}
      {failures && someFailed && metric.unit === "ms" && (
        <Sweep
          {...{ comparison, selection }}
          metric={failures}
          about="Read the latency above beside this: a failed query has none."
        />
      )}
    </>
  );
}

const runOf = (ref: string) => ref.split(".")[0];
/** Whether one is the other, or a part of it. */
const overlap = (one: string, other: string) => one === other || runOf(one) === other || runOf(other) === one;

export default function ComparePage() {
  // Waiting for it only once the rows have come would hide the page, and drop what is being typed.
  useCatalogue();
  const [params, change] = useUrl();
  const selection = { select: params.getAll("select"), baseline: params.get("baseline") ?? undefined };
  const chosen = selection.select.length > 0;
  const percentile = usePercentile();
  const query = useQuery({
    ...comparisonQuery({ ...selection, ...(percentile && { percentile: [percentile] }) }),
    enabled: chosen,
    placeholderData: keepPreviousData,
  });
  const comparison = chosen ? query.data : undefined;
  useLiveComparison(comparison);

  function choose(select: string[]) {
    const { baseline } = selection;
    const holdsBaseline = (refs: string[]) => refs.some((ref) => baseline && overlap(ref, baseline));
    const removed = !select.length || (holdsBaseline(selection.select) && !holdsBaseline(select));
    change({
      select,
      page: null,
      ...(removed && { baseline: null }),
      ...(!select.length && { percentile: null }),
    });
  }

  return (
    <KindContext value={comparison?.kind}>
      <MeasuredContext value={comparison?.rows ?? []}>
        <PercentilesContext value={comparison?.percentiles ?? []}>
          <Page title="Compare" actions={comparison && <Export selection={selection} />}>
            <Paper>
              <Stack gap="sm">
                <Chooser refs={selection.select} onChange={choose} />
                {comparison && (
                  <Group gap="sm" align="flex-start">
                    <Baseline comparison={comparison} selection={selection} />
                    <Metric />
                  </Group>
                )}
              </Stack>
            </Paper>
            {chosen ? (
              <Loaded query={query}>{(comparison) => <Results {...{ comparison, selection }} />}</Loaded>
            ) : (
              <Empty
                icon={GitCompareArrows}
                title="Nothing to compare yet"
                text="Add a run above to set its cells against each other. Add more runs, cells or trials to see what differs, and whether a change is more than noise."
              />
            )}
          </Page>
        </PercentilesContext>
      </MeasuredContext>
    </KindContext>
  );
}
