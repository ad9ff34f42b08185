import { useKind } from "../api/kind";
import { useUrl } from "./url";
import { UrlSelect } from "./UrlSelect";

/** The metric that the URL names. */
export function useMetric(fallback?: string) {
  const { metrics, key_metrics } = useKind();
  fallback ??= key_metrics[0];
  const asked = useUrl()[0].get("metric");
  return metrics.find(({ id }) => id === asked) ?? metrics.find(({ id }) => id === fallback) ?? metrics[0]!;
}

export function MetricSelect({ value, labelled }: { value: string; labelled?: boolean }) {
  return (
    <UrlSelect
      {...(labelled ? { label: "Metric" } : { "aria-label": "Metric", size: "xs" })}
      value={value}
      data={useKind().metrics.map(({ id, label }) => ({ value: id, label }))}
      param="metric"
    />
  );
}
