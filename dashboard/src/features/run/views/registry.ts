import { type ComponentType, lazy } from "react";

import type { Api } from "../../../api/client";

type Run = Api["RunDetail"];
export interface ViewProps {
  run: Run;
}

interface View {
  /** The last part of its URL. */
  id: string;
  label: string;
  applies?: (run: Run) => boolean;
  /** It has nothing to show until a trial is measured. */
  needsFigures?: boolean;
  Component: ComponentType<ViewProps>;
}

const isResolution = (run: Run) => run.kind === "resolution";

/** A run's tabs. The first that applies is the one it opens on. A new kind or setting adds its views here. */
export const VIEWS: View[] = [
  { id: "overview", label: "Overview", applies: isResolution, Component: lazy(() => import("./Overview")) },
  {
    id: "latency",
    label: "Latency",
    applies: isResolution,
    needsFigures: true,
    Component: lazy(() => import("./Latency")),
  },
  {
    id: "traffic",
    label: "Bytes and packets",
    applies: isResolution,
    needsFigures: true,
    Component: lazy(() => import("./Traffic")),
  },
  {
    id: "query",
    label: "One query",
    applies: isResolution,
    needsFigures: true,
    Component: lazy(() => import("../../query/QueryView")),
  },
  { id: "failures", label: "Failures", Component: lazy(() => import("./Failures")) },
  { id: "links", label: "Links", Component: lazy(() => import("./Links")) },
  { id: "trials", label: "Trials and logs", Component: lazy(() => import("./Trials")) },
  { id: "provenance", label: "Provenance", Component: lazy(() => import("./Provenance")) },
];
