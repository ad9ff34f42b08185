import type { Api } from "../../api/client";
import { download } from "../../api/download";
import { hasEnded } from "../../api/queries";
import { type Exports, inFormats, TABLE_FORMATS } from "../../ui/ExportMenu";

export function runExports({ id, status }: Api["RunSummary"], sampled: boolean): Exports {
  const path = { run_id: id };
  const table = (table: Api["RunTable"], format: Api["TableFormat"]) =>
    download("/api/v1/runs/{run_id}/export/table", { path, query: { table, format } });
  return {
    "A row per cell": inFormats(TABLE_FORMATS, (format) => table("cells", format)),
    "A row per trial": inFormats({ csv: "CSV", json: "JSON" }, (format) => table("trials", format)),
    ...(sampled &&
      hasEnded(status) && {
        "A row per query": inFormats({ csv: "CSV", parquet: "Parquet" }, (format) =>
          download("/api/v1/runs/{run_id}/export/samples", { path, query: { format } }),
        ),
      }),
    "The whole run": {
      "Bundle, for another lab":
        hasEnded(status) && (() => download("/api/v1/runs/{run_id}/export/bundle", { path })),
    },
  };
}

export const handoutExports = ({ id }: Api["RunSummary"]): Exports => ({
  "To hand over": inFormats({ pdf: "PDF", html: "HTML" }, (format) =>
    download("/api/v1/runs/{run_id}/report/handout", { path: { run_id: id }, query: { format } }),
  ),
});
