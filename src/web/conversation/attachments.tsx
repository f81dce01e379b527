import { useQuery } from "@tanstack/react-query";
import { Paperclip } from "lucide-react";
import { useEffect, useState } from "react";
import type { Attachment } from "../../contract/entries.ts";
import { byteSize } from "../../contract/text.ts";
import { api } from "../link/connection.ts";
import { useSession } from "../session/context.ts";
import { Button } from "../ui/button.tsx";
import { download } from "../ui/download.ts";

/** Not SVG, which can hold a script that would run as this page. */
export const isPicture = (mimeType: string) => /^image\/(png|jpeg|gif|webp)$/.test(mimeType);

export function Thumbnail({ blob, name, className }: { blob: Blob; name: string; className: string }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const made = URL.createObjectURL(blob);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [blob]);
  return <img src={url} alt={name} className={className} />;
}

export function AttachmentView({ name, mimeType, bytes, sha256 }: Attachment) {
  const { id: session } = useSession();
  async function read() {
    const { base64 } = await api.conversation.attachment({ session, sha256 });
    const content = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    return new Blob([content], { type: isPicture(mimeType) ? mimeType : "application/octet-stream" });
  }
  const { data } = useQuery({ queryKey: [sha256], queryFn: read, enabled: isPicture(mimeType), staleTime: "static" });
  if (data) {
    return (
      <button type="button" title={`Save ${name}`} onClick={() => download(name, data)}>
        <Thumbnail blob={data} name={name} className="h-28 max-w-full rounded-md border object-contain" />
      </button>
    );
  }
  return (
    <Button icon={Paperclip} className="max-w-full" onClick={async () => download(name, await read())}>
      <span className="truncate">{name}</span> <span className="font-normal text-dim">{byteSize(bytes)}</span>
    </Button>
  );
}
