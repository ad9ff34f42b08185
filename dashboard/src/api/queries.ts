import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  queryOptions,
  useSuspenseQuery,
} from "@tanstack/react-query";

import { type Api, api, ApiError, body } from "./client";
import type { operations } from "./schema";
import { noteUser, onPossibleChangeOfUser } from "./user";

type Query<Name extends keyof operations> = NonNullable<operations[Name]["parameters"]["query"]>;

/** A token that is withdrawn in mid-session leads back to the sign-in page. */
function onError(error: Error) {
  if (error instanceof ApiError && error.status === 401) void queryClient.invalidateQueries(sessionQuery);
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    // The service is usually on this machine, so a laptop without a network is not offline.
    queries: {
      networkMode: "always",
      retry: (count, error) =>
        count < 2 && error instanceof ApiError && (!error.status || error.status >= 500),
    },
    mutations: { networkMode: "always" },
  },
});

export const hasEnded = (status: Api["RunStatus"]) => status !== "queued" && status !== "running";

export const sessionQuery = queryOptions({
  queryKey: ["session"],
  async queryFn() {
    const session = await body(api.GET("/api/v1/session"));
    noteUser(session.user);
    return session;
  },
  staleTime: Infinity,
  // A sign-in proxy changes the user without telling the page.
  refetchOnWindowFocus: "always",
});

// A reset hides the page until the answer has come.
onPossibleChangeOfUser(() => void queryClient.resetQueries(sessionQuery));

export const catalogueQuery = queryOptions({
  queryKey: ["catalogue"],
  queryFn: () => body(api.GET("/api/v1/catalogue")),
  staleTime: Infinity,
});

export const useCatalogue = () => useSuspenseQuery(catalogueQuery).data;
export const useMayLaunch = () => useSuspenseQuery(sessionQuery).data.role !== "viewer";

export const presetsQuery = queryOptions({
  queryKey: ["presets"],
  queryFn: () => body(api.GET("/api/v1/presets")),
  staleTime: 60_000,
});

export const papersQuery = queryOptions({
  queryKey: ["runs", "papers"],
  queryFn: () => body(api.GET("/api/v1/papers")),
  refetchInterval: ({ state }) =>
    state.data?.some((paper) => paper.tables.some((table) => table.under_way)) ? 5000 : false,
});

export const tagsQuery = queryOptions({
  queryKey: ["runs", "tags"],
  queryFn: () => body(api.GET("/api/v1/tags")),
});

export const runsQuery = (query: Query<"list_runs">) =>
  queryOptions({
    queryKey: ["runs", query],
    queryFn: () => body(api.GET("/api/v1/runs", { params: { query } })),
  });

export const progressQuery = (run_id: string) =>
  queryOptions({
    queryKey: ["progress", run_id],
    queryFn: () => body(api.GET("/api/v1/runs/{run_id}/progress", { params: { path: { run_id } } })),
  });

export const comparisonQuery = (query: Query<"compare">) =>
  queryOptions({
    queryKey: ["comparison", query],
    queryFn: () => body(api.GET("/api/v1/compare", { params: { query } })),
  });

// Every key below starts with ["run", id], so that one invalidation brings in a trial that has ended.

export const runQuery = (run_id: string) =>
  queryOptions({
    queryKey: ["run", run_id],
    queryFn: () => body(api.GET("/api/v1/runs/{run_id}", { params: { path: { run_id } } })),
    staleTime: 5000,
  });

export const provenanceQuery = (run_id: string) =>
  queryOptions({
    queryKey: ["run", run_id, "provenance"],
    queryFn: () => body(api.GET("/api/v1/runs/{run_id}/provenance", { params: { path: { run_id } } })),
  });

export const reportQuery = (run_id: string) =>
  queryOptions({
    queryKey: ["run", run_id, "report"],
    queryFn: () => body(api.GET("/api/v1/runs/{run_id}/report", { params: { path: { run_id } } })),
    staleTime: 5000,
  });

export const trialsQuery = (run_id: string, query: Query<"list_trials">) =>
  queryOptions({
    queryKey: ["run", run_id, "trials", query],
    placeholderData: keepPreviousData,
    queryFn: () => body(api.GET("/api/v1/runs/{run_id}/trials", { params: { path: { run_id }, query } })),
  });

export const trialQuery = (run_id: string, number: number) =>
  queryOptions({
    queryKey: ["run", run_id, "trial", number],
    queryFn: () =>
      body(api.GET("/api/v1/runs/{run_id}/trials/{number}", { params: { path: { run_id, number } } })),
  });

export const samplesQuery = (run_id: string, number: number, query: Query<"list_samples">) =>
  queryOptions({
    queryKey: ["run", run_id, "samples", number, query],
    placeholderData: keepPreviousData,
    queryFn: () =>
      body(
        api.GET("/api/v1/runs/{run_id}/trials/{number}/samples", {
          params: { path: { run_id, number }, query },
        }),
      ),
  });

export const traceQuery = (run_id: string, number: number, index: number) =>
  queryOptions({
    queryKey: ["run", run_id, "trace", number, index],
    queryFn: () =>
      body(
        api.GET("/api/v1/runs/{run_id}/trials/{number}/traces/{index}", {
          params: { path: { run_id, number, index } },
        }),
      ),
  });

export const logQuery = (run_id: string, number: number, name: string) =>
  queryOptions({
    queryKey: ["run", run_id, "log", number, name],
    queryFn: async () =>
      (await body(
        api.GET("/api/v1/runs/{run_id}/trials/{number}/logs/{name}", {
          params: { path: { run_id, number, name } },
          parseAs: "text",
        }),
      )) ?? "",
  });
