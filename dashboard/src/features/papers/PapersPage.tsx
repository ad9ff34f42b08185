import { Button, Group, Menu, Switch, Text } from "@mantine/core";
import { useMutation, useSuspenseQuery } from "@tanstack/react-query";
import { BookOpen, Play } from "lucide-react";
import { Link, useParams } from "react-router";

import { type Api, api, ApiError, body } from "../../api/client";
import { download } from "../../api/download";
import { papersQuery, queryClient, useMayLaunch } from "../../api/queries";
import { ExportMenu, inFormats, TABLE_FORMATS } from "../../ui/ExportMenu";
import { quantity } from "../../ui/format";
import { Card, Page } from "../../ui/layout";
import { Empty, Failure } from "../../ui/states";
import { useUrl } from "../../ui/url";
import { ComparedTable } from "./ComparedTable";
import { VerdictCounts } from "./verdicts";

type Paper = Api["PaperReport"];

function Summary({ paper }: { paper: Paper }) {
  const path = { paper_id: paper.id };
  const launch = useMutation({
    mutationFn: (full: boolean) =>
      body(api.POST("/api/v1/papers/{paper_id}/runs", { params: { path }, body: { full } })),
    onSuccess: () => queryClient.invalidateQueries(papersQuery),
  });
  const save = (format: Api["TableFormat"]) =>
    download("/api/v1/papers/{paper_id}/export", { path, query: { format } });
  const { network_bound: whole, network_bound_reproduced: reproduced } = paper.score;
  const actions = (
    <>
      {useMayLaunch() && (
        <Menu width={320}>
          <Menu.Target>
            <Button
              leftSection={<Play size={15} />}
              loading={launch.isPending}
              disabled={paper.tables.some((table) => table.under_way)}
            >
              Reproduce
            </Button>
          </Menu.Target>
          <Menu.Dropdown>
            <Menu.Item onClick={() => launch.mutate(false)}>Quick: {paper.quick}</Menu.Item>
            <Menu.Item onClick={() => launch.mutate(true)}>Full: {paper.full}</Menu.Item>
          </Menu.Dropdown>
        </Menu>
      )}
      <ExportMenu of="the comparison" exports={{ "A row per figure": inFormats(TABLE_FORMATS, save) }} />
    </>
  );
  return (
    <Card title={paper.title} about={paper.authors.join(", ")} actions={actions}>
      <Failure error={launch.error} />
      {whole > 0 && paper.tables.some((table) => table.run_id) && (
        <Text>
          {reproduced} of {whole} network-bound cells are reproduced ({quantity(reproduced / whole, "share")}
          ).
        </Text>
      )}
      <Group gap="md">
        <VerdictCounts score={paper.score} />
      </Group>
    </Card>
  );
}

export default function PapersPage() {
  const { id } = useParams();
  const [params, change] = useUrl();
  const papers = useSuspenseQuery(papersQuery).data;
  const paper = id ? papers.find((each) => each.id === id) : papers[0];
  if (id && !paper) throw new ApiError(`there is no paper ${id}`, 404);
  const onlyDiffering = params.has("differing");
  return (
    <Page
      title="Papers"
      about="Each published figure beside the newest run of its table’s experiment. A time counts as reproduced within 10% or 10 ms; a size, exactly or within 5%. Figures that depend on the machine are ratios to ECDSA P-256, with no verdict."
    >
      {paper ? (
        <>
          <nav className="tabs" aria-label="Papers">
            {papers.map((each) => (
              <Link
                key={each.id}
                to={`/papers/${each.id}`}
                aria-current={each === paper ? "page" : undefined}
              >
                {each.name}
              </Link>
            ))}
          </nav>
          <Summary key={paper.id} paper={paper} />
          <Switch
            label="Only cells that differ"
            checked={onlyDiffering}
            onChange={(event) => change({ differing: event.currentTarget.checked ? "1" : null })}
          />
          {paper.tables
            .filter((table) => !onlyDiffering || table.score.verdicts.differs)
            .map((table) => (
              <ComparedTable key={table.id} {...{ table, onlyDiffering }} />
            ))}
        </>
      ) : (
        <Empty icon={BookOpen} title="No papers" text="The folder of --presets has no papers/ in it." />
      )}
    </Page>
  );
}
