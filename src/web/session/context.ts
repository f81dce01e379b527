import { createContext, use } from "react";
import type { Status } from "../../contract/sessions.ts";
import type { View } from "../state/places.ts";

/** `status` takes a scan of the files, so the conversation is drawn without waiting for it. */
export type OpenSession = { id: string; status?: Status; view: View };

export const SessionContext = createContext<OpenSession>({ id: "", view: {} });

export const useSession = () => use(SessionContext);

export const isInTurn = (status?: Status) => status?.state === "running" || status?.state === "waiting";
