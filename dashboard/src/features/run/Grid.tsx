import { NativeSelect } from "@mantine/core";
import type { CSSProperties } from "react";
import { Link } from "react-router";

import type { Api } from "../../api/client";
import { Swatch } from "../../charts/Swatch";
import { counted, estimate, failureNote, interval, labelOf, quantity } from "../../ui/format";
import { Card } from "../../ui/layout";
import { MetricSelect, useMetric } from "../../ui/MetricSelect";
import { Status } from "../../ui/Status";
import { useUrl } from "../../ui/url";
import { absence, type Cell } from "./cells";

function Entry({ run, cell, metric }: { run: Api["RunDetail"]; cell: Cell; metric: Api["MetricInfo"] }) {
  const { figures } = cell;
  if (!figures) {
    return (
      <Link
        to={`/runs/${run.id}/trials/${cell.missing[0]?.trials[0] ?? cell.trials[0]}`}
        title={cell.missing[0]?.reason ?? undefined}
      >
        <Status status={absence(cell)} />
      </Link>
    );
  }
  const found = figures.metrics[metric.id];
  const trips = figures.metrics.upstream_round_trips?.value;
  const failures = failureNote(figures);
  return (
    <Link to={`/runs/${run.id}/query?a=${cell.ref}`} title="See one query's packets">
      {found?.value == null ? (
        estimate(found, metric.unit)
      ) : (
        <strong>{quantity(found.value, metric.unit)}</strong>
      )}
      {found?.low !== found?.high && <small>{interval(found, metric.unit)}</small>}
      {metric.unit === "ms" && trips != null && <small>{counted(trips, "round trip")}</small>}
      {figures.repetitions < run.repetitions && (
        <small>
          {figures.repetitions} of {run.repetitions} repetitions
        </small>
      )}
      {failures && (
        <small>
          <b>{failures}</b>
        </small>
      )}
    </Link>
  );
}

/** Deliveries across, unless another axis is chosen; every other axis, algorithms among them, down. */
export function Grid({ run, cells }: { run: Api["RunDetail"]; cells: Cell[] }) {
  const [params, change] = useUrl();
  const metric = useMetric();
  const keys = Object.keys(run.matrix);
  const across =
    [params.get("across"), "delivery"].find((key) => key && keys.includes(key)) ??
    (keys.length > 1 ? keys.at(-1) : undefined);
  const columnOf = (cell: Cell) =>
    across ? labelOf({ [across]: cell.labels[across] ?? "" }) : cell.delivery;
  const rowOf = (cell: Cell) =>
    labelOf(Object.fromEntries(Object.entries(cell.labels).filter(([key]) => key !== across))) ||
    cell.algorithm;
  const columns = [...new Set(cells.map(columnOf))];
  const valueOf = (cell: Cell | undefined) => cell?.figures?.metrics[metric.id]?.value ?? 0;
  const largest = Math.max(...cells.map(valueOf)) || 1;
  const down = keys.filter((key) => key !== across).join(", ") || "algorithm";

  return (
    <Card
      title={`By ${down} and ${across ?? "delivery"}`}
      about="A stronger shade is a higher figure. Choose a cell to see its packets."
      actions={
        <>
          {keys.length > 1 && (
            <NativeSelect
              size="xs"
              aria-label="Columns"
              value={across}
              data={keys.map((key) => ({ value: key, label: `Columns: ${key}` }))}
              onChange={(event) => change({ across: event.target.value })}
            />
          )}
          <MetricSelect value={metric.id} />
        </>
      }
    >
      <div className="scroll">
        <table className="matrix" aria-label={metric.label}>
          <thead>
            <tr>
              <th scope="col" className="tone-quiet" style={{ paddingLeft: 0 }}>
                {down}
              </th>
              {columns.map((column) => (
                <th key={column} scope="col">
                  {column}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {[...new Set(cells.map(rowOf))].map((row) => {
              const own = cells.filter((cell) => rowOf(cell) === row);
              return (
                <tr key={row}>
                  <th scope="row">
                    {across !== "algorithm" && own[0] && <Swatch algorithm={own[0].algorithm} />}
                    {row}
                  </th>
                  {columns.map((column) => {
                    const cell = own.find((each) => columnOf(each) === column);
                    return (
                      <td
                        key={column}
                        style={
                          {
                            "--heat": valueOf(cell) / largest,
                            width: `${100 / columns.length}%`,
                          } as CSSProperties
                        }
                      >
                        {cell && <Entry run={run} cell={cell} metric={metric} />}
                      </td>
                    );
                  })}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
