import { shortened, widthOf } from "./text";

const NARROW = 480;

/** Where the rows of a horizontal chart go. On a phone, each label stands above its row. */
export function layOutRows(labels: string[], width: number) {
  const stacked = width < NARROW;
  const left = stacked
    ? 6
    : Math.min(width * 0.45, Math.max(0, ...labels.map((label) => widthOf(label))) + 12);
  const step = stacked ? 40 : 26;
  const middle = (row: number) => row * step + (stacked ? 28 : 14);
  return {
    left,
    middle,
    bottom: labels.length * step + 6,
    label: (row: number) => (
      <text
        x={stacked ? left + 3 : left - 10}
        y={middle(row) + (stacked ? -14 : 4)}
        textAnchor={stacked ? "start" : "end"}
      >
        <title>{labels[row]}</title>
        {shortened(labels[row] ?? "", stacked ? width - left : left - 11)}
      </text>
    ),
  };
}
