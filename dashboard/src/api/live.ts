import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";

import type { Api } from "./client";
import { hasEnded, progressQuery, queryClient } from "./queries";

const stateOf = (run: Api["Progress"] | Api["RunSummary"]) =>
  `${run.status} ${run.trials.pending} ${run.cancel_requested}`;

/** Polls the cheap route, and fetches the results again whenever it says that they have changed. */
export function useLiveProgress(run: Api["RunDetail"]) {
  const live = !hasEnded(run.status);
  const progress = useQuery({ ...progressQuery(run.id), enabled: live, refetchInterval: 1000 });
  const behind = live && progress.data !== undefined && stateOf(progress.data) !== stateOf(run);
  useEffect(() => {
    // A fetch under way is left to finish, or a slow one would never end.
    if (behind) void queryClient.invalidateQueries({ queryKey: ["run", run.id] }, { cancelRefetch: false });
  }, [behind, run.id, progress.dataUpdatedAt]);
  return progress;
}
