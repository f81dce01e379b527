import { ClipboardList, Plug } from "lucide-react";
import { navigate } from "wouter/use-browser-location";
import type { Permissions } from "../../contract/agents.ts";
import { problemOf } from "../link/problem.ts";
import { useProviders } from "../link/queries.ts";
import { Button } from "../ui/button.tsx";
import { Menu, MenuItem, MenuSeparator } from "../ui/menu.tsx";
import { useAbilities } from "./suggestions.ts";

type Choosing<T> = { onChoose(value: T): unknown };

export function ProviderMenu({
  chosen,
  onChoose,
  onAdd,
}: Choosing<string> & { chosen: string[]; onAdd?(name: string): void }) {
  const providers = useProviders().data ?? [];
  const rivals = providers.filter(({ name, ready }) => ready && name !== "shell" && !chosen.includes(name));
  return (
    <Menu text={chosen.join(" + ") || "Provider"} title="Provider">
      {providers.map(({ name, ready }) => (
        <MenuItem
          key={name}
          checked={chosen.includes(name)}
          disabled={!ready}
          detail={!ready ? "Not ready" : name === "shell" ? "Runs the message as a command" : null}
          onSelect={() => onChoose(name)}
        >
          {name}
        </MenuItem>
      ))}
      <MenuSeparator />
      {onAdd &&
        chosen.length > 0 &&
        !chosen.includes("shell") &&
        rivals.map(({ name }) => (
          <MenuItem key={name} detail="A sibling task, to compare" onSelect={() => onAdd(name)}>
            Also run with {name}
          </MenuItem>
        ))}
      <MenuItem icon={Plug} onSelect={() => navigate("/setup")}>
        Set up providers
      </MenuItem>
    </Menu>
  );
}

type ModelProps = Choosing<string> & { provider: string; session?: string; model?: string | null };

function Models({ provider, session, model, onChoose }: ModelProps) {
  const { data, error } = useAbilities(provider, session);
  if (!data?.models.length) {
    return (
      <MenuItem disabled detail={error && problemOf(error).message}>
        {data || error ? `${provider} lists no models` : `Asking ${provider}…`}
      </MenuItem>
    );
  }
  return data.models.map(({ id, name }) => (
    <MenuItem key={id} checked={id === model} onSelect={() => onChoose(id)}>
      {name}
    </MenuItem>
  ));
}

export function ModelMenu(props: ModelProps) {
  return (
    <Menu text={props.model ?? "Model"} title="Model">
      <Models {...props} />
    </Menu>
  );
}

const permissionLooks: Record<Permissions, { name: string; detail: string }> = {
  ask: { name: "Ask first", detail: "Every request comes to you" },
  edits: { name: "Allow edits", detail: "Edits inside the worktree need no approval" },
  all: { name: "Allow all", detail: "Any command runs, with your rights" },
};

export function PermissionsMenu({ chosen, onChoose }: Choosing<Permissions> & { chosen: Permissions }) {
  return (
    <Menu text={permissionLooks[chosen].name} title="Permissions">
      {Object.entries(permissionLooks).map(([value, { name, detail }]) => (
        <MenuItem
          key={value}
          detail={detail}
          checked={value === chosen}
          onSelect={() => onChoose(value as Permissions)}
        >
          {name}
        </MenuItem>
      ))}
    </Menu>
  );
}

export function PlanToggle({ isOn, onChoose }: Choosing<boolean> & { isOn: boolean }) {
  return (
    <Button
      look="quiet"
      icon={ClipboardList}
      aria-pressed={isOn}
      title="Plan first, and change nothing until you accept"
      onClick={() => onChoose(!isOn)}
    >
      <span className="@max-md:sr-only">Plan</span>
    </Button>
  );
}
