import { CircleCheck, CircleX, CornerDownRight } from "lucide-react";

import type { Api } from "../../../api/client";
import { TableCard } from "../../../ui/DataTable";
import { cellLabel, figure, quantity } from "../../../ui/format";
import { Badge, type Look } from "../../../ui/Status";
import type { ViewProps } from "../../../ui/view";
import { CellGrid } from "../CellGrid";
import { useShownCells } from "../cells";

const LOOKS: Record<Api["Fared"], Look> = {
  works: ["Works", CircleCheck, "good"],
  "falls back": ["Falls back", CornerDownRight, "caution"],
  fails: ["Fails", CircleX, "bad"],
};

function Entry({ figures: { survival, queries, insecure, metrics } }: { figures: Api["Figures"] }) {
  if (!survival) return "Not recorded";
  const { outcome, timeouts } = survival;
  const count = survival.queries[outcome] ?? 0;
  const time = (metric: string) => quantity(metrics[metric]?.value, "ms");
  return (
    <>
      <Badge look={LOOKS[outcome]} />
      {count < queries && (
        <small>
          {figure(count)} of {figure(queries)} queries
        </small>
      )}
      <small>
        {outcome !== "fails"
          ? `in ${time("latency_mean_ms")}`
          : timeouts
            ? "by timeout"
            : `after ${time("time_to_failure_ms")}`}
      </small>
      {insecure > 0 && (
        <small>
          <b>not validated</b>
        </small>
      )}
    </>
  );
}

export default function Survival({ run }: ViewProps) {
  const { cells, controls } = useShownCells(run);
  const reasons = cells.flatMap((cell) =>
    (cell.figures?.survival?.reasons ?? []).map((reason) => ({ ...reason, cell })),
  );
  return (
    <>
      {cells.length < run.cells.length && controls}
      <CellGrid
        {...{ run, cells }}
        prefer={Object.keys(run.matrix).find((key) => key.endsWith(".block")) ?? "resolver"}
        label="What survives"
        about="The worst that any query met, with the mean time to the answer or to the failure."
        shade={({ figures }) =>
          figures?.survival ? { "--heat": 0.15, "--hue": `var(--${LOOKS[figures.survival.outcome][2]})` } : {}
        }
      >
        {(_, figures) => <Entry figures={figures} />}
      </CellGrid>
      {reasons.length > 0 && (
        <TableCard
          title="Reasons"
          about="Up to three for each cell: those of its worst outcome first."
          rows={reasons}
          columns={[
            { head: "Cell", value: ({ cell }) => cellLabel(cell) },
            { head: "Outcome", show: ({ outcome }) => <Badge look={LOOKS[outcome]} /> },
            { head: "Queries", kind: "number", value: ({ queries }) => queries },
            { head: "Reason", kind: "prose", value: ({ text }) => text },
          ]}
        />
      )}
    </>
  );
}
