import type { ComponentType } from "react";
import { createBrowserRouter, type LoaderFunctionArgs, Navigate } from "react-router";

import { catalogueQuery, queryClient, reportQuery, runQuery, sessionQuery } from "../api/queries";
import { drawingQuery } from "../charts/library";
import { Loading } from "../ui/states";
import { NotFound, RouteError } from "./RouteError";
import { Shell } from "./Shell";

const page = (path: string, load: () => Promise<{ default: ComponentType }>) => ({
  path,
  lazy: async () => ({ Component: (await load()).default }),
});

/**
 * Asks for a run, and for the code that draws its charts, while the page's own code is on the way. It waits for the
 * run, since a page that suspends stays hidden for at least 0.3 s. The page reports any error.
 */
async function prefetchRun({ params: { id = "" } }: LoaderFunctionArgs) {
  void queryClient.prefetchQuery(drawingQuery);
  await queryClient.prefetchQuery(sessionQuery);
  if (queryClient.getQueryData(sessionQuery.queryKey)?.sign_in_needed !== false) return null;
  await Promise.all([queryClient.prefetchQuery(runQuery(id)), queryClient.prefetchQuery(catalogueQuery)]);
  void queryClient.prefetchQuery(reportQuery(id));
  return null;
}

export const router = createBrowserRouter([
  {
    Component: Shell,
    ErrorBoundary: RouteError,
    HydrateFallback: Loading,
    children: [
      {
        ErrorBoundary: RouteError,
        children: [
          { index: true, element: <Navigate to="/runs" replace /> },
          page("launch", () => import("../features/launch/GalleryPage")),
          page("launch/edit", () => import("../features/launch/EditorPage")),
          page("launch/assess", () => import("../features/launch/AssessPage")),
          page("runs", () => import("../features/runs/RunsPage")),
          {
            ...page("runs/:id/:view?", () => import("../features/run/RunPage")),
            loader: prefetchRun,
            shouldRevalidate: ({ currentParams, nextParams }) => currentParams.id !== nextParams.id,
          },
          page("runs/:id/trials/:number", () => import("../features/trial/TrialPage")),
          page("compare", () => import("../features/compare/ComparePage")),
          page("papers/:id?", () => import("../features/papers/PapersPage")),
          page("algorithms", () => import("../features/algorithms/AlgorithmsPage")),
          { path: "*", Component: NotFound },
        ],
      },
    ],
  },
]);
