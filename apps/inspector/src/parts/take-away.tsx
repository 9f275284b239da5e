import { useEffect, useState, type ReactNode } from 'react';

const SAID_MS = 1500;

/** `text` is called only on a click, since it may be large. */
export function Copy({ what, text }: { readonly what: string; text(): string }): ReactNode {
  const [outcome, setOutcome] = useState<string | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(null), SAID_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  function copy(): void {
    navigator.clipboard.writeText(text()).then(
      () => setOutcome('Copied'),
      () => setOutcome('Not allowed'),
    );
  }
  return (
    <button className="small" aria-label={outcome ?? `Copy ${what}`} onClick={copy}>
      {outcome ?? 'Copy'}
    </button>
  );
}

interface DownloadProps {
  readonly what: string;
  readonly file: string;
  content(): string | Uint8Array;
}

export function Download({ what, file, content }: DownloadProps): ReactNode {
  function download(): void {
    // With this type, no browser shows it as a page of the node's origin.
    const blob = new Blob([content() as BlobPart], { type: 'application/octet-stream' });
    const link = Object.assign(document.createElement('a'), {
      href: URL.createObjectURL(blob),
      download: file,
    });
    link.click();
    URL.revokeObjectURL(link.href);
  }
  return (
    <button className="small" aria-label={`Download ${what}`} onClick={download}>
      Download
    </button>
  );
}

/** Both ways to take a text out of the page. */
export function TakeAway({
  what,
  file,
  text,
}: {
  readonly what: string;
  readonly file: string;
  text(): string;
}): ReactNode {
  return (
    <>
      <Copy what={what} text={text} />
      <Download what={what} file={file} content={text} />
    </>
  );
}
