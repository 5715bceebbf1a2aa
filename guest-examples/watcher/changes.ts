// Looking at an address, and saying what has changed since the last look.

/** What is known of the watched address. */
export interface Sight {
  url: string;
  /** What it said when it last answered. */
  text?: string;
  /** Why it does not answer now. */
  problem?: string;
}

export interface Change {
  kind: "changed" | "down" | "up";
  problem?: string;
  added: string[];
  removed: string[];
}

/** Only this much of an answer is compared. */
const MOST_TEXT = 20_000;
const MOST_LINES = 4;

export async function look(url: string, before: Sight | undefined): Promise<Sight> {
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(10_000) });
    if (response.ok) return { url, text: (await response.text()).slice(0, MOST_TEXT) };
    return { url, text: before?.text, problem: `It answers with the status ${response.status}` };
  } catch (error) {
    return { url, text: before?.text, problem: (error as Error).message };
  }
}

/** The first few lines of `text` that `other` lacks. */
function linesOnlyIn(text = "", other = ""): string[] {
  const linesOf = (text: string) => new Set(text.split("\n").map((line) => line.trim()));
  const lines = [...linesOf(text).difference(linesOf(other))].filter(Boolean);
  const shown = lines
    .slice(0, MOST_LINES)
    .map((line) => (line.length > 160 ? `${line.slice(0, 160)}…` : line));
  return lines.length > MOST_LINES ? [...shown, `… and ${lines.length - MOST_LINES} more`] : shown;
}

/** An address that stays down is no news, whatever its reasons; nor are lines that only moved. */
export function compare(before: Sight, now: Sight): Change | undefined {
  const lines = { added: linesOnlyIn(now.text, before.text), removed: linesOnlyIn(before.text, now.text) };
  if (now.problem) return before.problem ? undefined : { kind: "down", problem: now.problem, ...lines };
  if (before.problem) return { kind: "up", ...lines };
  return lines.added.length || lines.removed.length ? { kind: "changed", ...lines } : undefined;
}

/** A change in one line. What the address said is quoted, as it is a stranger's text. */
export function tell(url: string, { kind, problem, added, removed }: Change): string {
  const news = { changed: "changed.", down: `is down. ${problem}.`, up: "answers again." }[kind];
  const list = (label: string, lines: string[]) =>
    lines.length ? ` ${label}: ${JSON.stringify(lines)}` : "";
  return `${url} ${news}${list("Added", added)}${list("Removed", removed)}`;
}
