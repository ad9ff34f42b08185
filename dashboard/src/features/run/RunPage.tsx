import { Button, Group, Text } from "@mantine/core";
import { useSuspenseQuery } from "@tanstack/react-query";
import { ChartNoAxesColumn, ExternalLink, GitCompareArrows } from "lucide-react";
import { Suspense } from "react";
import { Link, useParams } from "react-router";

import { type Api, ApiError } from "../../api/client";
import { KindContext, useKind } from "../../api/kind";
import { hasEnded, runQuery } from "../../api/queries";
import { ExportMenu } from "../../ui/ExportMenu";
import { counted, duration, joined, sentence, when } from "../../ui/format";
import { Chips, Page } from "../../ui/layout";
import { MeasuredContext } from "../../ui/MetricSelect";
import { Empty, Loading, Notice, Warnings } from "../../ui/states";
import { Status } from "../../ui/Status";
import { compareUrl, useChoices } from "../../ui/url";
import { CancelButton } from "../runs/actions";
import { RunMenu } from "../runs/RunMenu";
import { Expectations } from "./Expectations";
import { handoutExports, runExports } from "./exports";
import { LiveProgress } from "./LiveProgress";
import { useViews } from "./views/registry";

function About({ run }: { run: Api["RunDetail"] }) {
  const { started_at, finished_at } = run;
  const kind = useKind(run.kind);
  const facts = joined(
    !kind.sampled && kind.label,
    when((run.origin === "import" && started_at) || run.created_at),
    counted(run.trials.total, "trial"),
    started_at &&
      finished_at &&
      `took ${duration((Date.parse(finished_at) - Date.parse(started_at)) / 1000)}`,
    `${run.backend} backend`,
    run.owner !== "local" && `by ${run.owner}`,
    run.origin === "import" && "imported",
  );
  return (
    <>
      <Group gap="sm" mb={6} style={{ rowGap: 2 }}>
        <span role="status" aria-label="Status of the run">
          <Status status={run.status} />
        </span>
        <Text size="xs">{facts}</Text>
        <Chips of={run.tags} />
      </Group>
      {run.description}
    </>
  );
}

function Actions({ run }: { run: Api["RunDetail"] }) {
  const { sampled, has_handout } = useKind(run.kind);
  return (
    <>
      {!hasEnded(run.status) && run.can_change && <CancelButton run={run} />}
      {run.grafana_url && (
        <Button
          component="a"
          href={run.grafana_url}
          target="_blank"
          rel="noreferrer"
          variant="default"
          rightSection={<ExternalLink size={14} />}
        >
          Grafana
        </Button>
      )}
      <Button
        component={Link}
        to={compareUrl([run.id])}
        variant="default"
        leftSection={<GitCompareArrows size={15} />}
      >
        Compare
      </Button>
      {has_handout && hasEnded(run.status) && run.cells.some((cell) => cell.figures) && (
        <ExportMenu label="Report" of="the report" exports={handoutExports(run)} />
      )}
      <ExportMenu of="the run" exports={runExports(run, sampled)} />
      <RunMenu run={run} size={36} />
    </>
  );
}

/** On a phone the tabs scroll sideways, and the current one must be in sight. */
function centre(tab: HTMLElement | null) {
  tab?.parentElement?.scrollTo({ left: tab.offsetLeft - (innerWidth - tab.offsetWidth) / 2 });
}

export default function RunPage() {
  const { id = "", view: asked } = useParams();
  const run = useSuspenseQuery(runQuery(id)).data;
  const search = useChoices().toString();
  const { views, isComplete } = useViews(run);
  const view = asked ? views.find((each) => each.id === asked) : views[0];
  if (!view && !isComplete) return <Loading />;
  if (!view) throw new ApiError(`this run has no view ${asked}`, 404);
  const ended = hasEnded(run.status);

  return (
    <Page title={run.name} about={<About run={run} />} actions={<Actions run={run} />}>
      {run.reason && <Notice tone={run.status === "failed" ? "bad" : "quiet"}>{sentence(run.reason)}</Notice>}
      <Expectations of={run.expectations} />
      <Warnings of={run.warnings} />
      {!ended && <LiveProgress run={run} />}
      <nav className="tabs" aria-label="Views of the run">
        {views.map((each) => (
          <Link
            key={each.id}
            to={{ pathname: `/runs/${id}/${each.id}`, search }}
            preventScrollReset
            ref={each === view ? centre : undefined}
            aria-current={each === view ? "page" : undefined}
          >
            {each.label}
          </Link>
        ))}
      </nav>
      <Suspense key={`${id}/${view.id}`} fallback={<Loading />}>
        {view.needsFigures && !run.cells.some((cell) => cell.figures) ? (
          <Empty
            icon={ChartNoAxesColumn}
            title={ended ? "Nothing was measured" : "Nothing is measured yet"}
            text={
              ended
                ? "No trial of this run has figures. Failures says why."
                : "This fills in when the first trial ends."
            }
          />
        ) : (
          <KindContext value={run.kind}>
            <MeasuredContext value={run.cells}>
              <view.Component run={run} />
            </MeasuredContext>
          </KindContext>
        )}
      </Suspense>
    </Page>
  );
}
