import { NativeSelect, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";

import type { Api } from "../../api/client";
import { logQuery } from "../../api/queries";
import { quantity } from "../../ui/format";
import { Card, Preformatted } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import { useUrl } from "../../ui/url";

function Log({ runId, number, name }: { runId: string; number: number; name: string }) {
  return (
    <Loaded query={useQuery(logQuery(runId, number, name))}>
      {(text) => <Preformatted label={name}>{text || "This process wrote nothing."}</Preformatted>}
    </Loaded>
  );
}

export function Logs({ runId, trial: { logs, number } }: { runId: string; trial: Api["TrialDetail"] }) {
  const [params, change] = useUrl();
  const shown =
    logs.find(({ name }) => name === params.get("log")) ?? logs.find(({ bytes }) => bytes) ?? logs[0];
  return (
    <Card
      title="Logs"
      about="The last MiB of each process's messages."
      actions={
        shown && (
          <NativeSelect
            size="xs"
            aria-label="Log"
            value={shown.name}
            onChange={(event) => change({ log: event.target.value })}
            data={logs.map(({ name, bytes }) => ({
              value: name,
              label: `${name} (${quantity(bytes, "bytes")})`,
            }))}
          />
        )
      }
    >
      {shown ? (
        <Log runId={runId} number={number} name={shown.name} />
      ) : (
        <Text size="sm">This trial has no logs.</Text>
      )}
    </Card>
  );
}
