import { Anchor, Button, Checkbox, Divider, Group, Paper, Stack, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FlaskConical, Play, Search, SearchX } from "lucide-react";
import { Fragment, useState } from "react";
import { Link, NavigationType, useLocation, useNavigationType } from "react-router";

import type { Api } from "../../api/client";
import { hasEnded, runsQuery, tagsQuery, useMayLaunch } from "../../api/queries";
import { counted, joined, sentence, when } from "../../ui/format";
import { Caption, Chips, Page } from "../../ui/layout";
import { Pages, useExistingPage, usePage } from "../../ui/Pages";
import { CompareButton, useSelection } from "../../ui/selection";
import { Empty, Loaded, Loading } from "../../ui/states";
import { Status, TrialCounts } from "../../ui/Status";
import { useUrl } from "../../ui/url";
import { UrlSelect } from "../../ui/UrlSelect";
import { ImportButton } from "./actions";
import { Queue } from "./Queue";
import { RunMenu } from "./RunMenu";

const PAGE_SIZE = 25;
const STATUSES: Api["RunStatus"][] = ["queued", "running", "done", "failed", "cancelled"];

function RunRow({ run, selection }: { run: Api["RunSummary"]; selection: ReturnType<typeof useSelection> }) {
  return (
    <Group component="article" p="md" wrap="nowrap" align="flex-start">
      <Checkbox mt={3} size="xs" {...selection.box(run.id, run.name)} />
      <Stack gap={4} flex={1} miw={0}>
        <Group gap="sm" style={{ rowGap: 2 }}>
          <Anchor component={Link} to={`/runs/${run.id}`} fw={600} truncate>
            {run.name}
          </Anchor>
          <Status status={run.status} />
          {run.missed > 0 && (
            <Text size="xs" className="tone-bad">
              {counted(run.missed, "expectation")} missed
            </Text>
          )}
          <Chips of={run.tags} />
        </Group>
        <Text size="sm" lineClamp={2}>
          {run.headline ?? (run.reason ? sentence(run.reason) : run.description)}
        </Text>
        <Group gap="sm" style={{ rowGap: 2 }}>
          <Caption>
            {joined(
              when(run.created_at),
              run.owner !== "local" && run.owner,
              Object.keys(run.matrix).join(" × "),
            )}
          </Caption>
          {run.trials.ok === run.trials.total ? (
            <Caption>{counted(run.trials.total, "trial")}</Caption>
          ) : (
            <TrialCounts counts={run.trials} />
          )}
        </Group>
      </Stack>
      <RunMenu run={run} size={30} onDeleted={() => selection.drop(run.id)} />
    </Group>
  );
}

/** The search box's text. The router's state arrives a moment late, which would make the caret jump. */
function useTyped(inAddress: string) {
  const [typed, setTyped] = useState(inAddress);
  const { key } = useLocation();
  const [seen, setSeen] = useState(key);
  // Typing replaces the address. A link, Back or Forward brings another.
  const isOwnChange = useNavigationType() === NavigationType.Replace;
  if (key !== seen) {
    setSeen(key);
    if (!isOwnChange) setTyped(inAddress);
  }
  return [typed, setTyped] as const;
}

export default function RunsPage() {
  const [params, change] = useUrl();
  const asked = params.get("search") ?? "";
  const [typed, setTyped] = useTyped(asked);
  const [search] = useDebouncedValue(asked, 200);
  const status = STATUSES.filter((each) => each === params.get("status"));
  const tag = params.getAll("tag");
  const { offset, limit } = usePage(PAGE_SIZE);
  const runs = useQuery({
    ...runsQuery({ search: search || undefined, status, tag, offset, limit }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some((run) => !hasEnded(run.status)) ? 2000 : 10_000),
  });
  // A total that is another search's, or out of date, says nothing of this page.
  const isCurrent = search === asked && !runs.isFetching;
  useExistingPage(PAGE_SIZE, isCurrent ? runs.data?.total : undefined);
  const tags = useQuery(tagsQuery).data ?? [];
  const selection = useSelection();
  const mayLaunch = useMayLaunch();
  const filtered = Boolean(typed || search || status.length || tag.length);
  const launch = (
    <Button component={Link} to="/launch" leftSection={<Play size={15} />}>
      New run
    </Button>
  );

  function clear() {
    setTyped("");
    change({ search: null, status: null, tag: null, page: null });
  }

  if (runs.data?.total === 0 && !filtered && !runs.isPlaceholderData) {
    return (
      <Page title="Runs">
        <Empty
          icon={FlaskConical}
          title="No runs yet"
          text="A run measures DNSSEC algorithms and deliveries on a real signed hierarchy. Launch a preset, or import a bundle from another lab."
        >
          {mayLaunch && (
            <>
              {launch}
              <ImportButton />
            </>
          )}
        </Empty>
      </Page>
    );
  }
  return (
    <Page
      title="Runs"
      actions={
        mayLaunch && (
          <>
            <ImportButton />
            {launch}
          </>
        )
      }
    >
      <Queue />
      <Group gap="xs">
        <TextInput
          flex="1 1 16rem"
          type="search"
          aria-label="Search runs"
          placeholder="Search names, tags, algorithms, deliveries"
          maxLength={200}
          leftSection={<Search size={15} />}
          value={typed}
          onChange={(event) => {
            setTyped(event.target.value);
            change({ search: event.target.value, page: null });
          }}
        />
        <UrlSelect
          aria-label="Status"
          value={status[0] ?? ""}
          data={[{ value: "", label: "Any status" }, ...STATUSES]}
          param="status"
          resetsPage
        />
        <UrlSelect
          aria-label="Tag"
          maw={200}
          value={tag[0] ?? ""}
          data={[{ value: "", label: "Any tag" }, ...new Set([...tags, ...tag])]}
          param="tag"
          resetsPage
        />
        <CompareButton refs={selection.chosen} />
      </Group>
      <Loaded query={runs}>
        {({ items, total }) =>
          items.length ? (
            <>
              <Paper p={0}>
                {items.map((run, index) => (
                  <Fragment key={run.id}>
                    {index > 0 && <Divider color="var(--line)" />}
                    <RunRow run={run} selection={selection} />
                  </Fragment>
                ))}
              </Paper>
              <Pages total={total} size={PAGE_SIZE} noun="runs" />
            </>
          ) : total ? (
            <Loading />
          ) : (
            <Empty icon={SearchX} title="No run matches" text="Try fewer words, or another status or tag.">
              <Button variant="default" onClick={clear}>
                Clear the filters
              </Button>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
