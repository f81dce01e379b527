import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import { Component, type ReactNode } from "react";
import { progress } from "../link/live.ts";
import { type Problem, problemOf } from "../link/problem.ts";
import { useStore } from "../state/store.ts";
import { Spinner } from "./button.tsx";
import { Sentence } from "./sentence.tsx";

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="m-auto flex max-w-sm flex-col items-center gap-1 px-6 py-12 text-center">
      <span className="mb-2 rounded-lg border p-2.5 text-dim">
        <Icon className="size-4.5" />
      </span>
      <Sentence text={title} className="font-medium" />
      <div className="flex flex-col items-center gap-3 text-dim">{children}</div>
    </div>
  );
}

export function Failed({ error }: { error: unknown }) {
  const { message, hint } = problemOf(error);
  return (
    <Empty icon={CircleAlert} title={message}>
      {hint && <Sentence text={hint} />}
    </Empty>
  );
}

export function Alert({ message, hint, children }: Problem & { children?: ReactNode }) {
  return (
    <div role="alert" className="flex gap-2 rounded-lg border border-bad/25 bg-bad/5 px-3 py-2">
      <CircleAlert className="mt-0.75 text-bad" />
      <div className="min-w-0 flex-1">
        <Sentence text={message} />
        {hint && <Sentence text={hint} className="text-soft" />}
        {children}
      </div>
    </div>
  );
}

export function Loading() {
  return (
    <div
      role="status"
      aria-label="Loading"
      className="m-auto flex justify-center p-8 text-dim opacity-100 transition-opacity delay-300 starting:opacity-0"
    >
      <Spinner />
    </div>
  );
}

/** What the daemon last said about a slow call of this page's. */
export function Progress() {
  return (
    <p role="status" className="min-w-0 flex-1 truncate text-dim text-xs">
      {useStore(progress)}
    </p>
  );
}

export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children(data: T): ReactNode }) {
  if (query.error) return <Failed error={query.error} />;
  return query.data === undefined ? <Loading /> : children(query.data);
}

/** Keeps a fault in one part of the page from blanking the rest. */
export class Boundary extends Component<{ fallback?: ReactNode; children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {};

  static getDerivedStateFromError = (error: unknown) => ({ error });

  override render() {
    const { error } = this.state;
    return error ? (this.props.fallback ?? <Failed error={error} />) : this.props.children;
  }
}
