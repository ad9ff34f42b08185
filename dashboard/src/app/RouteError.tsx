import { Button } from "@mantine/core";
import { SearchX, TriangleAlert } from "lucide-react";
import { Link, useRouteError } from "react-router";

import { ApiError } from "../api/client";
import { sentence } from "../ui/format";
import { Empty } from "../ui/states";

export function NotFound({ message = "There is no page at this address." }: { message?: string }) {
  return (
    <Empty icon={SearchX} title="Not found" text={message} order={1}>
      <Button component={Link} to="/runs">
        See all runs
      </Button>
    </Empty>
  );
}

export function RouteError() {
  const error = useRouteError();
  const message = sentence(error instanceof Error ? error.message : String(error));
  if (error instanceof ApiError && [404, 422].includes(error.status)) return <NotFound message={message} />;
  return (
    <Empty icon={TriangleAlert} title="This page could not be loaded" text={message} order={1}>
      <Button onClick={() => location.reload()}>Try again</Button>
    </Empty>
  );
}
