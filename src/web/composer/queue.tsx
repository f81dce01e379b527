import { useQuery } from "@tanstack/react-query";
import { Play, X } from "lucide-react";
import { count, headline } from "../../contract/text.ts";
import { api } from "../link/connection.ts";
import { queries, refresh } from "../link/queries.ts";
import { Button } from "../ui/button.tsx";

export function Queue({ session }: { session: string }) {
  const queue = useQuery(queries.queue.list.queryOptions({ input: { session } })).data?.queue ?? [];
  if (queue.length === 0) return null;
  const isPaused = queue.some(({ held }) => held);
  const reread = () => refresh(queries.queue.list.key());
  return (
    <section
      aria-label="Queue"
      className="mx-3 max-h-40 overflow-auto rounded-t-lg border border-b-0 bg-side py-1 pr-1 pl-3 text-xs"
    >
      <div className="flex h-7 items-center justify-between font-medium text-dim">
        {count(queue.length, "message")} {isPaused ? "paused after a stop or a failure" : "queued"}
        {isPaused && (
          <Button look="quiet" icon={Play} onClick={() => api.queue.resume({ session }).then(reread)}>
            Resume
          </Button>
        )}
      </div>
      {queue.map(({ turn, text }) => (
        <div key={turn} className="flex items-center gap-2">
          <span className="flex-1 truncate">{headline(text, 200)}</span>
          <Button
            look="quiet"
            icon={X}
            label="Remove from the queue"
            onClick={() => api.queue.remove({ session, message: turn }).then(reread)}
          />
        </div>
      ))}
    </section>
  );
}
