import {
  Ban,
  CircleCheck,
  CircleDashed,
  CirclePlay,
  CircleStop,
  CircleX,
  Clock,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";

import type { Api } from "../api/client";

type AnyStatus = Api["RunStatus"] | Api["TrialSummary"]["status"];

/** Each has its own word and icon, so that none rests on colour. */
export type Look = [word: string, icon: LucideIcon, tone: string];

const LOOKS: Record<AnyStatus, Look> = {
  queued: ["Queued", Clock, "quiet"],
  pending: ["Pending", CircleDashed, "quiet"],
  running: ["Running", CirclePlay, "accent"],
  done: ["Done", CircleCheck, "good"],
  ok: ["Measured", CircleCheck, "good"],
  failed: ["Failed", CircleX, "bad"],
  invalid: ["Invalid", TriangleAlert, "caution"],
  unsupported: ["Unsupported", Ban, "quiet"],
  cancelled: ["Cancelled", CircleStop, "quiet"],
};

export function Badge({ look: [word, Icon, tone], count }: { look: Look; count?: number }) {
  return (
    <span className={`status tone-${tone}`}>
      <Icon size={15} />
      {count === undefined ? word : `${count.toLocaleString("en")} ${word.toLowerCase()}`}
    </span>
  );
}

export const Status = ({ status, count }: { status: AnyStatus; count?: number }) => (
  <Badge look={LOOKS[status]} count={count} />
);

export const TrialCounts = ({ counts }: { counts: Api["TrialCounts"] }) =>
  (["ok", "failed", "invalid", "unsupported", "cancelled", "pending"] as const)
    .filter((status) => counts[status])
    .map((status) => <Status key={status} status={status} count={counts[status]} />);
