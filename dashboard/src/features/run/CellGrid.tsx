import type { ReactNode } from "react";
import { Link } from "react-router";

import type { Api } from "../../api/client";
import { labelOf, marked, markedLabels } from "../../ui/format";
import { Card } from "../../ui/layout";
import { Status } from "../../ui/Status";
import { useChoices, useUrl } from "../../ui/url";
import { UrlSelect } from "../../ui/UrlSelect";
import { absence, type Cell } from "./cells";

interface Props {
  run: Api["RunDetail"];
  cells: Cell[];
  /** The axis that goes across, if the run has it and the URL names no other. */
  prefer: string;
  label: string;
  about: string;
  actions?: ReactNode;
  /** The heat is from 0 to 1. */
  shade: (cell: Cell) => { "--heat"?: number; "--hue"?: string };
  children: (cell: Cell, figures: Api["Figures"]) => ReactNode;
}

function Entry({ run, cell, children }: Pick<Props, "run" | "children"> & { cell: Cell }) {
  const choices = useChoices();
  choices.set("a", cell.ref);
  choices.delete("b");
  return cell.figures ? (
    <Link to={`/runs/${run.id}/query?${choices.toString()}`} title="See one query's packets">
      {children(cell, cell.figures)}
    </Link>
  ) : (
    <Link
      to={`/runs/${run.id}/trials/${cell.missing[0]?.trials[0] ?? cell.trials[0]}`}
      title={cell.missing[0]?.reason ?? undefined}
    >
      <Status status={absence(cell)} />
    </Link>
  );
}

/** One axis across; every other axis, algorithms among them, down. */
export function CellGrid({ run, cells, prefer, label, about, actions, shade, children }: Props) {
  const [params] = useUrl();
  const keys = Object.keys(run.matrix);
  const across =
    [params.get("across"), prefer].find((key) => key && keys.includes(key)) ??
    (keys.length > 1 ? keys.at(-1) : undefined);
  const columnOf = (cell: Cell) =>
    across ? labelOf({ [across]: markedLabels(cell)[across] ?? "" }) : cell.delivery;
  const rowOf = (cell: Cell) =>
    labelOf(Object.fromEntries(Object.entries(markedLabels(cell)).filter(([key]) => key !== across))) ||
    marked(cell.algorithm, [cell]);
  const columns = [...new Set(cells.map(columnOf))];
  const down = keys.filter((key) => key !== across).join(", ") || "algorithm";

  return (
    <Card
      title={`By ${down} and ${across ?? "delivery"}`}
      about={`${about} Choose a cell to see its packets.`}
      actions={
        <>
          {keys.length > 1 && (
            <UrlSelect
              size="xs"
              aria-label="Columns"
              value={across}
              data={keys.map((key) => ({ value: key, label: `Columns: ${key}` }))}
              param="across"
            />
          )}
          {actions}
        </>
      }
    >
      <div className="scroll">
        <table className="matrix" aria-label={label}>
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
                  <th scope="row">{row}</th>
                  {columns.map((column) => {
                    const cell = own.find((each) => columnOf(each) === column);
                    return (
                      <td
                        key={column}
                        style={{
                          ...(cell && shade(cell)),
                          width: `${100 / columns.length}%`,
                        }}
                      >
                        {cell && (
                          <Entry run={run} cell={cell}>
                            {children}
                          </Entry>
                        )}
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
