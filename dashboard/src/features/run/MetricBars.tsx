import { useCatalogue } from "../../api/queries";
import { BarChart } from "../../charts/BarChart";
import { COUNT_COLUMNS, estimateColumns, plotted } from "../../charts/estimates";
import { Figure } from "../../charts/Figure";
import { marksFor } from "../../charts/marks";
import { axisTitle, cellLabel, estimate, failureNote, figure } from "../../ui/format";
import { absence, type Cell } from "./cells";

interface Props {
  cells: Cell[];
  metric: string;
  /** A metric of the same unit, drawn as a diamond. */
  second?: string;
  title?: string;
  about?: string;
}

export function MetricBars({ cells, title, about, ...ids }: Props) {
  const { metrics } = useCatalogue();
  const [metric, second] = [ids.metric, ids.second].map((id) => metrics.find((each) => each.id === id));
  if (!metric) return null;
  const shown = second ? [metric, second] : [metric];

  const bars = cells.map((cell) => ({
    ...cell,
    ...plotted(cell, metric),
    label: cellLabel(cell),
    second: second && plotted(cell, second).value,
    text: cell.figures
      ? shown
          .map((each) => {
            const { value } = plotted(cell, each);
            return value === null ? estimate(cell.figures?.metrics[each.id], each.unit) : figure(value);
          })
          // Two figures that are missing for one reason say it once.
          .filter((text, index, all) => /^\d/.test(text) || all.indexOf(text) === index)
          .join(" / ")
      : absence(cell),
    warning: metric.unit === "ms" ? failureNote(cell.figures) : undefined,
  }));
  const caption = [
    axisTitle(metric),
    second && `diamond: ${second.label.toLowerCase()}`,
    bars.some(({ low, high }) => low !== high) && "whiskers: 95% interval",
  ];

  return (
    <Figure
      title={title ?? metric.label}
      about={about}
      rows={cells}
      columns={[
        { head: "Cell", value: cellLabel },
        { head: "Status", value: (cell) => (cell.figures ? "ok" : absence(cell)) },
        ...shown.flatMap(estimateColumns),
        ...COUNT_COLUMNS,
      ]}
    >
      {(width) => (
        <BarChart
          width={width}
          bars={bars}
          title={caption.filter(Boolean).join("; ")}
          marks={marksFor(metric.unit, cells)}
        />
      )}
    </Figure>
  );
}
