import { Table, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";

import { figure, MISSING } from "./format";
import { Card } from "./layout";

export type Value = string | number | null | undefined;

export interface Column<Row> {
  head: string;
  /** What a CSV file gets, unrounded; and the cell, unless `show` is given. */
  value?: (row: Row) => Value;
  show?: (row: Row) => ReactNode;
  kind?: "number" | "prose" | "control";
}

const plain = (value: Value) => (typeof value === "number" ? figure(value) : (value ?? MISSING));

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  maxHeight?: number;
}

export function DataTable<Row>({ label, columns, rows, maxHeight }: Props<Row>) {
  return (
    <div className="scroll" tabIndex={0} role="group" aria-label={label} style={{ maxHeight }}>
      <Table className="data" stickyHeader={maxHeight !== undefined}>
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ head, kind }, index) => (
              <Table.Th key={index} className={kind} w={kind === "control" ? 32 : undefined}>
                {kind === "control" ? <VisuallyHidden>{head}</VisuallyHidden> : head}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, number) => (
            <Table.Tr key={number}>
              {columns.map(({ kind, show, value }, index) => (
                <Table.Td key={index} className={kind}>
                  {show ? show(row) : plain(value?.(row))}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}

type CardProps<Row> = Omit<Props<Row>, "label"> & { title: string; about: string; label?: string };

/** A card that holds only a table. */
export function TableCard<Row>({ title, about, label = title, ...table }: CardProps<Row>) {
  return (
    <Card title={title} about={about}>
      <DataTable label={label} {...table} />
    </Card>
  );
}
