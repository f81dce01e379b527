import "./styles.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { stayConnected } from "./link/connection.ts";
import { followDaemon } from "./link/live.ts";
import { queryClient } from "./link/queries.ts";
import { App } from "./shell/app.tsx";
import { lastRepository } from "./state/preferences.ts";

/** `bridge` opens the page with a one-time ticket and the folder that it was run in. Neither stays in the address. */
const arrival = new URLSearchParams(location.hash.slice(1));
if (arrival.has("ticket")) history.replaceState(null, "", location.pathname + location.search);
addEventListener("hashchange", () => location.hash.includes("ticket=") && location.reload());

void stayConnected(arrival.get("ticket") ?? undefined, () => {
  const repository = arrival.get("repo");
  if (repository) lastRepository.set(repository);
});
followDaemon();

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
