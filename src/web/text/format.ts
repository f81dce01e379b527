const minuteMs = 60_000;

// Making a formatter costs far more than using one.
const months = new Intl.DateTimeFormat(undefined, { month: "short", year: "numeric" });
const times = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const timeOfDay = (time: string) => times.format(new Date(time));
export const dateAndTime = (time: string) => moments.format(new Date(time));

export function ago(time: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(time)) / minuteMs);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  if (minutes < 30 * 24 * 60) return `${Math.floor(minutes / 24 / 60)}d`;
  return months.format(new Date(time));
}

const compactNumbers = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** What a provider did not report is a dash, not a zero. */
export function compact(amount: number | null): string {
  return amount === null ? "–" : compactNumbers.format(amount);
}

export function dollars(amount: number | null): string {
  if (amount === null) return "–";
  return amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;
}

export function baseName(path: string): string {
  return path.replace(/\/+$/, "").split("/").at(-1) || path;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export const modifier = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/** Bridge names workers by id when it speaks to an agent. People know them by title. */
export function withTitles(text: string, titleOf: (id: string) => string | undefined): string {
  return text.replace(/\bworker ([0-9a-f]{16})\b/gi, (whole, id) => (titleOf(id) ? `“${titleOf(id)}”` : whole));
}
