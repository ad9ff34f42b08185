import { quantity } from "../ui/format";

/** Dotted lines at values that mean something, and the words that explain them. */
export interface Marks {
  at: (end: number) => number[];
  note: string;
}

export const DATAGRAM_MARK: Marks = { at: () => [1232], note: "dotted: 1,232 bytes" };

const MAX_LINES = 30;

/** Only where every row has the same round trip. */
export function roundTripMarks(rows: { round_trip_ms: number | null }[]): Marks | undefined {
  const ms = rows[0]?.round_trip_ms;
  if (!ms || rows.some((row) => row.round_trip_ms !== ms)) return undefined;
  return {
    at: (end) =>
      end / ms > MAX_LINES
        ? []
        : Array.from({ length: Math.floor(end / ms) }, (_, index) => (index + 1) * ms),
    note: `dotted: round trips of ${quantity(ms, "ms")}`,
  };
}

export const marksFor = (unit: string, rows: { round_trip_ms: number | null }[]) =>
  unit === "ms" ? roundTripMarks(rows) : unit === "bytes" ? DATAGRAM_MARK : undefined;

export function marksUpTo(marks: Marks | undefined, end: number) {
  const values = marks?.at(end).filter((value) => value <= end) ?? [];
  return { values, note: marks && values.length ? `; ${marks.note}` : "" };
}
