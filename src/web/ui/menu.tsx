import * as Dropdown from "@radix-ui/react-dropdown-menu";
import { Check, ChevronDown, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Button, type ButtonProps } from "./button.tsx";
import { report } from "./toasts.tsx";

/** A button that opens a menu. The items are mounted only while it is open. */
export function Menu({ text, children, ...button }: ButtonProps & { text?: ReactNode }) {
  return (
    <Dropdown.Root modal={false}>
      <Dropdown.Trigger asChild>
        <Button look="quiet" {...button}>
          {text && (
            <>
              <span className="max-w-40 truncate">{text}</span>
              <ChevronDown className="-mr-0.5 size-3 opacity-70" />
            </>
          )}
        </Button>
      </Dropdown.Trigger>
      <Dropdown.Portal>
        <Dropdown.Content
          align={text ? "start" : "end"}
          sideOffset={4}
          collisionPadding={8}
          className="z-40 max-h-(--radix-dropdown-menu-content-available-height) min-w-48 max-w-80 overflow-auto rounded-lg border border-edge bg-raised p-1 shadow-float outline-none"
        >
          {children}
        </Dropdown.Content>
      </Dropdown.Portal>
    </Dropdown.Root>
  );
}

type ItemProps = {
  icon?: LucideIcon;
  detail?: string | null;
  checked?: boolean;
  disabled?: boolean;
  onSelect?(): unknown;
  children: ReactNode;
};

export function MenuItem({ icon: Icon, detail, checked, disabled, onSelect, children }: ItemProps) {
  const choice = checked === undefined ? {} : { role: "menuitemradio", "aria-checked": checked };
  return (
    <Dropdown.Item
      {...choice}
      className="option py-1"
      disabled={disabled}
      onSelect={() => Promise.resolve(onSelect?.()).catch(report)}
    >
      {Icon && <Icon className="text-dim" />}
      <span className="min-w-0 flex-1">
        <span className="block truncate">{children}</span>
        {detail && <span className="block text-dim text-xs">{detail}</span>}
      </span>
      {checked && <Check className="text-accent" />}
    </Dropdown.Item>
  );
}

export function MenuSeparator() {
  return <Dropdown.Separator className="-mx-1 my-1 border-t" />;
}
