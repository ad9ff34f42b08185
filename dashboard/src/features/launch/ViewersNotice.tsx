import { Lock } from "lucide-react";

import { Empty } from "../../ui/states";

export const ViewersNotice = () => (
  <Empty
    order={1}
    icon={Lock}
    title="You cannot launch runs"
    text="Your role is viewer. Ask whoever runs this lab for the runner role."
  />
);
