import type { Api } from "../api/client";

export type Unit = Api["MetricInfo"]["unit"];
export const MISSING = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const SUFFIXES: Record<Unit, string> = {
  ms: " ms",
  share: "%",
  bytes: " B",
  count: "",
  ratio: "×",
  s: " s",
  per_s: "/s",
  storage: " MB",
  us: " µs",
  mbit_s: " Mbit/s",
};
/** The units that a heading names, and what a value is multiplied by, as in analysis/metrics.py. */
const SCALES: Partial<Record<Unit, number>> = { ms: 1, share: 100, s: 1, storage: 1e-6, us: 1, mbit_s: 1 };

export const scaled = (value: number, unit: Unit) => value * (SCALES[unit] ?? 1);

/** Three significant digits, or the whole number, as the command line prints it. */
export const figure = (value: number) =>
  (Math.abs(value) >= 100 ? whole : significant).format(value || 0).replace("-", "−");

const STORAGE_UNITS = { TB: 1e12, GB: 1e9, MB: 1e6, kB: 1e3 };

/** In the largest unit that it fills once rounded, so that 999,700 bytes are 1 MB. */
function storage(bytes: number) {
  const fitting = Object.entries(STORAGE_UNITS).find(([, size]) => Math.abs(bytes) >= 0.9995 * size);
  const [name, size] = fitting ?? ["B", 1];
  return `${figure(bytes / size)} ${name}`;
}

export function quantity(value: number | null | undefined, unit: Unit) {
  if (value == null) return MISSING;
  return unit === "storage" ? storage(value) : figure(scaled(value, unit)) + SUFFIXES[unit];
}

export const signed = (value: number, unit: Unit) => (value > 0 ? "+" : "") + quantity(value, unit);

export const estimate = (found: Api["Estimate"] | undefined, unit: Unit) =>
  found?.no_value ?? quantity(found?.value, unit);

export const interval = (
  found: { low: number | null; high: number | null } | undefined,
  unit: Unit,
  show: typeof signed = quantity,
) =>
  found?.low == null || found.high == null ? null : `${show(found.low, unit)} to ${show(found.high, unit)}`;

export const counted = (count: number, one: string, many = `${one}s`) =>
  `${figure(count)} ${count === 1 ? one : many}`;

export function duration(seconds: number) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${figure(seconds / 3600)} h`;
}

export const rate = (bps: number) =>
  bps >= 1e6 ? `${figure(bps / 1e6)} Mbit/s` : `${figure(bps / 1e3)} kbit/s`;
export const when = (time: string) => moment.format(new Date(time));

export const capitalised = (text: string) => text.replace(/^./, (first) => first.toUpperCase());

/** The parts that are there, with a dot between them. */
export const joined = (...parts: (string | number | false | null | undefined)[]) =>
  parts.filter(Boolean).join(" · ");

/** The service writes its messages as clauses. One that starts with a setting's name keeps its case. */
export const sentence = (text: string) =>
  text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase()).replace(/(?<![.?!])$/, ".");

export const axisTitle = (metric: Api["MetricInfo"]) =>
  metric.label + (metric.unit in SCALES ? ` (${SUFFIXES[metric.unit].trim()})` : "");

const SELF_EXPLAINING = [
  "case",
  "approach",
  "algorithm",
  "delivery",
  "server",
  "kem",
  "denial",
  "keys",
  "cpu_level",
];

/** An algorithm or a delivery speaks for itself; `2%` does not. */
export const labelOf = (labels: Record<string, string>) =>
  Object.entries(labels)
    .map(([key, value]) => (SELF_EXPLAINING.includes(key) ? value : `${key} ${value}`))
    .join(" · ");

/** A stand-in's figures must not pass for a real algorithm's. */
export const marked = (value: string, cells: Api["CellView"][]) =>
  cells.some((cell) => cell.stand_ins.includes(value)) ? `${value} (stand-in)` : value;

export const markedLabels = (cell: Api["CellView"]) =>
  Object.fromEntries(Object.entries(cell.labels).map(([key, value]) => [key, marked(value, [cell])]));

export const cellLabel = (cell: Api["CellView"]) =>
  labelOf(markedLabels(cell)) || joined(marked(cell.algorithm, [cell]), cell.delivery);

/** What stands beside every latency, so that losing slow queries cannot look like a win. */
export function failureNote(figures: Api["Figures"] | null) {
  const share = figures?.metrics.unanswered_share?.value;
  return share ? `${quantity(share, "share")} failed` : undefined;
}
