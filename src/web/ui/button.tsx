import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useState } from "react";
import { report } from "./toasts.tsx";

const looks = {
  primary: "bg-fill text-white enabled:hover:brightness-110",
  danger: "bg-danger text-white enabled:hover:brightness-110",
  plain: "border border-edge bg-raised enabled:hover:bg-press",
  quiet: "text-soft enabled:hover:bg-press enabled:hover:text-ink aria-pressed:bg-press aria-pressed:text-ink",
};

export type ButtonProps = Omit<ComponentProps<"button">, "onClick"> & {
  look?: keyof typeof looks;
  icon?: LucideIcon;
  /** The name of a button that shows only an icon. */
  label?: string;
  busy?: boolean;
  /** While a promise that it returns is pending the button is busy, and a failure is shown. */
  onClick?(event: MouseEvent<HTMLButtonElement>): unknown;
};

export function Spinner({ className = "" }: { className?: string }) {
  return <LoaderCircle className={`motion-safe:animate-spin ${className}`} />;
}

export function Button({
  look = "plain",
  icon: Icon,
  label,
  busy,
  onClick,
  className = "",
  children,
  ...rest
}: ButtonProps) {
  const [isPending, setPending] = useState(false);
  const isBusy = busy || isPending;
  function click(event: MouseEvent<HTMLButtonElement>) {
    if (isBusy) return event.preventDefault();
    const result = onClick?.(event);
    if (!(result instanceof Promise)) return;
    setPending(true);
    result.catch(report).finally(() => setPending(false));
  }
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      aria-busy={isBusy}
      {...rest}
      onClick={click}
      className={`inline-flex h-7 shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium text-xs disabled:opacity-45 ${children ? "px-2.5" : "w-7"} ${looks[look]} ${className}`}
    >
      {isBusy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}
