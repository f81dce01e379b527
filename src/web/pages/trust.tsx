import { api } from "../link/connection.ts";
import { queries, refresh } from "../link/queries.ts";
import { visible } from "../text/visible.ts";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { tell } from "../ui/toasts.tsx";

/** Shows a repository's commands, and trusts exactly the text that was shown. */
export async function offerTrust(repo: string, then?: () => Promise<void>): Promise<void> {
  const { file, commands } = await api.files.trust({ repo });
  if (commands.every(({ trusted }) => trusted)) {
    return tell(
      commands.length > 0 ? "Its commands are already trusted." : "This repository has no commands to trust.",
    );
  }
  async function run() {
    await api.files.trust({ repo, accept: commands });
    void refresh(queries.files.trust.key());
    await then?.();
  }
  openDialog(
    <Dialog title="Trust these commands?" action={{ label: "Trust", run }}>
      <p className="wrap-anywhere text-soft">
        They come from {file}, and run with your rights. If their text changes, you are asked again.
      </p>
      {commands.map(({ name, command }) => (
        <div key={name}>
          <h3 className="mb-1 font-medium text-soft text-xs">{name}</h3>
          <pre className="code well">{visible(command)}</pre>
        </div>
      ))}
    </Dialog>,
  );
}
