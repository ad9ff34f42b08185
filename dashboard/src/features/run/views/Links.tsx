import { useQuery } from "@tanstack/react-query";
import { Cable } from "lucide-react";

import { trialsQuery } from "../../../api/queries";
import { TableCard } from "../../../ui/DataTable";
import { joined, labelOf } from "../../../ui/format";
import { TextLink } from "../../../ui/layout";
import { Pages, usePage } from "../../../ui/Pages";
import { Empty, Loaded } from "../../../ui/states";
import type { ViewProps } from "../../../ui/view";
import { LINK_COLUMNS, LINKS_ABOUT } from "../../trial/links";

const PAGE_SIZE = 12;

export default function Links({ run }: ViewProps) {
  const trials = useQuery(trialsQuery(run.id, usePage(PAGE_SIZE, run.trials.total)));
  return (
    <>
      <Loaded query={trials}>
        {({ items }) => {
          const rows = items.flatMap((trial) =>
            trial.calibration.map((link, index) => ({ ...link, trial: index ? null : trial })),
          );
          if (!rows.length)
            return (
              <Empty
                icon={Cable}
                title="No link was probed"
                text="A trial's links show here once it has been calibrated and has ended."
              />
            );
          return (
            <TableCard
              title="Links, requested and measured"
              about={LINKS_ABOUT}
              label="Links"
              rows={rows}
              columns={[
                {
                  head: "Trial",
                  show: ({ trial }) =>
                    trial && (
                      <TextLink to={`/runs/${run.id}/trials/${trial.number}`}>
                        {joined(trial.number, labelOf(trial.labels))}
                      </TextLink>
                    ),
                },
                ...LINK_COLUMNS,
              ]}
            />
          );
        }}
      </Loaded>
      <Pages total={run.trials.total} size={PAGE_SIZE} noun="trials" />
    </>
  );
}
