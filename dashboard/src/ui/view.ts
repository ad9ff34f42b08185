import type { Api } from "../api/client";

/** What each tab of a run is given. */
export interface ViewProps {
  run: Api["RunDetail"];
}
