import { ActionIcon, Menu } from "@mantine/core";
import { Ellipsis, Pencil, Play, Plus, Tag, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { Link } from "react-router";

import type { Api } from "../../api/client";
import { hasEnded, useMayLaunch } from "../../api/queries";
import { DeleteDialog, TagsDialog } from "./actions";
import { ExtendDialog, ResumeDialog } from "./resuming";

interface Props {
  run: Api["RunSummary"];
  size: number;
  onDeleted?: () => void;
}

export function RunMenu({ run, size, onDeleted }: Props) {
  const opener = useRef<HTMLButtonElement>(null);
  const [dialog, setDialog] = useState<"resume" | "extend" | "tags" | "delete" | null>(null);
  const [isGone, setIsGone] = useState(false);
  const close = () => setDialog(null);
  const takesTrials = run.can_change && hasEnded(run.status) && run.origin !== "import";
  // A deleted run's row may outlast the dialog, and must not get the focus back only to vanish with it.
  if (!useMayLaunch() || isGone) return null;
  return (
    <>
      <Menu>
        <Menu.Target>
          <ActionIcon ref={opener} variant="default" size={size} aria-label={`Actions for ${run.name}`}>
            <Ellipsis size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item component={Link} to={`/launch/edit?from=${run.id}`} leftSection={<Pencil size={15} />}>
            Edit and run again
          </Menu.Item>
          <Menu.Item
            disabled={!takesTrials || !run.is_cut_short}
            onClick={() => setDialog("resume")}
            leftSection={<Play size={15} />}
          >
            Resume
          </Menu.Item>
          <Menu.Item
            disabled={!takesTrials}
            onClick={() => setDialog("extend")}
            leftSection={<Plus size={15} />}
          >
            Add repetitions
          </Menu.Item>
          <Menu.Item
            disabled={!run.can_change}
            onClick={() => setDialog("tags")}
            leftSection={<Tag size={15} />}
          >
            Edit tags
          </Menu.Item>
          <Menu.Item
            disabled={!run.can_change || run.status === "running"}
            onClick={() => setDialog("delete")}
            leftSection={<Trash2 size={15} />}
          >
            Delete
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      {dialog === "resume" && <ResumeDialog {...{ run, close, opener }} />}
      {dialog === "extend" && <ExtendDialog {...{ run, close, opener }} />}
      {dialog === "tags" && <TagsDialog {...{ run, close, opener }} />}
      {dialog === "delete" && (
        <DeleteDialog {...{ run, close, opener, onDeleted }} onGone={() => setIsGone(true)} />
      )}
    </>
  );
}
