// Addresses are relative, so each request carries the token of the page's own address.
import type { Edit, Film, Overview, Ruler, Summary } from "./types";

/** The server will not make a change, so sending it again is of no use. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly isConflict: boolean,
  ) {
    super(message);
  }
}

const [MALFORMED, FORBIDDEN, CONFLICT] = [400, 403, 409];

async function send(address: string, options?: RequestInit): Promise<Response> {
  const response = await fetch(address, options).catch(() => {
    throw Error("cjl review no longer answers. Start it again, and open its new address.");
  });
  if (response.ok) return response;
  const answer = (await response.json().catch(() => ({}))) as { error?: string };
  const { status } = response;
  if (status === FORBIDDEN) throw Error("cjl review was started again. Open its new address.");
  const message = answer.error ?? `The server answered ${status}.`;
  throw [MALFORMED, CONFLICT].includes(status)
    ? new Refusal(message, status === CONFLICT)
    : Error(message);
}

async function json<T>(address: string, options?: RequestInit): Promise<T> {
  return (await send(address, options)).json() as Promise<T>;
}

export const getFilms = () => json<Summary[]>("films");
export const getFilm = (position: number) => json<Film>(`films/${position}`);

export const getOverview = () => json<Overview>("overview");
export const getRuler = (position: number) => json<Ruler>(`films/${position}/ruler`);

const post = <T>(address: string, body: unknown) =>
  json<T>(address, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

export const postEdit = (position: number, edit: Edit) =>
  post<Film>(`films/${position}/edits`, edit);
export const postAnalyses = (names: string[]) => post("analyses", names);

export async function getImage(position: number): Promise<ImageBitmap> {
  return createImageBitmap(await (await send(`films/${position}/image`)).blob());
}

export async function download(address: string, name: string): Promise<void> {
  const href = URL.createObjectURL(await (await send(address)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
