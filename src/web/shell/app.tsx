import { KeyRound, MapPinOff, Unplug } from "lucide-react";
import { useState } from "react";
import { Route, Switch, useLocation } from "wouter";
import { useAttention } from "../inbox/attention.ts";
import { connection } from "../link/connection.ts";
import { NewTask } from "../pages/new-task.tsx";
import { SessionPage } from "../session/session-page.tsx";
import { useStore } from "../state/store.ts";
import { Spinner } from "../ui/button.tsx";
import { DialogHost } from "../ui/dialog.tsx";
import { onDemand } from "../ui/on-demand.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Boundary, Empty, Loading } from "../ui/states.tsx";
import { Toasts } from "../ui/toasts.tsx";
import { useKeys } from "./commands.ts";
import { useGlobalCommands } from "./global-commands.tsx";
import { Page } from "./page.tsx";
import { Sidebar } from "./sidebar.tsx";

const Search = onDemand(() => import("../pages/search.tsx"));
const Storage = onDemand(() => import("../pages/storage.tsx"));
const Usage = onDemand(() => import("../pages/usage.tsx"));
const Setup = onDemand(() => import("../pages/setup.tsx"));

function Outage() {
  const { state } = useStore(connection);
  if (state === "up") return null;
  const text =
    state === "unproven"
      ? "What answers here now is not the Bridge that this page knew, so it is told nothing. Run `bridge` to sign in again."
      : "Reconnecting. What you see may be out of date. If the daemon was stopped, `bridge` starts it.";
  return (
    <div
      role="alert"
      className="flex items-center justify-center gap-2 border-warn/25 border-b bg-warn/10 px-3 py-1.5 text-xs"
    >
      <Spinner className="text-warn" />
      <Sentence text={text} />
    </div>
  );
}

function Workspace() {
  const [path] = useLocation();
  useKeys();
  useGlobalCommands();
  useAttention();
  return (
    <>
      <Outage />
      <div className="flex min-h-0 flex-1">
        <Sidebar />
        <main className="flex min-w-0 flex-1 flex-col">
          <Boundary key={path}>
            <Switch>
              <Route path="/" component={NewTask} />
              <Route path="/s/:session">{({ session }) => <SessionPage session={session} />}</Route>
              <Route path="/search" component={Search} />
              <Route path="/storage" component={Storage} />
              <Route path="/usage" component={Usage} />
              <Route path="/setup" component={Setup} />
              <Page title="Not found">
                <Empty icon={MapPinOff} title="Bridge has no page at this address" />
              </Page>
            </Switch>
          </Boundary>
        </main>
      </div>
      <DialogHost />
      <Toasts />
    </>
  );
}

function Door() {
  const { state } = useStore(connection);
  if (state === "connecting") return <Loading />;
  return (
    <main className="m-auto">
      {state === "down" ? (
        <Empty icon={Unplug} title="Bridge is not answering">
          <Sentence text="Run `bridge` in a terminal to start it. This page keeps trying." />
        </Empty>
      ) : (
        <Empty icon={KeyRound} title="This browser is not signed in">
          <Sentence text="Run `bridge` in a terminal and open the link that it prints. Each link works once." />
        </Empty>
      )}
    </main>
  );
}

export function App() {
  const { state } = useStore(connection);
  const [wasUp, setWasUp] = useState(false);
  if (state === "up" && !wasUp) setWasUp(true);
  return <div className="flex h-dvh flex-col overflow-hidden">{wasUp ? <Workspace /> : <Door />}</div>;
}
