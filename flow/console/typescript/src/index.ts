// A client of the console's HTTP API. Every path, parameter, body and answer is
// typed by schema.ts, which is generated from openapi.yaml.
import type { components, paths } from "./schema.js";

export type { paths };
export type Schemas = components["schemas"];

export interface ClientOptions {
  /** Sent as "Authorization: Bearer TOKEN". */
  token?: string;
  /** Replaces the global fetch, for example to add other credentials. */
  fetch?: typeof fetch;
}

/** A refusal by the server. */
export class ConsoleError extends Error {
  override name = "ConsoleError";
  readonly status: number;
  /** Such as "conflict" or "rate_limit". A proxy's answer has none. */
  readonly kind: string | undefined;
  /** The faults of a blueprint, by node and field. */
  readonly problems: Schemas["Fault"][];
  /** The seconds to wait, over a limit. */
  readonly retryAfter: number | undefined;

  constructor(response: Response, problem: Partial<Schemas["Problem"]> | null) {
    super(problem?.detail ?? `HTTP ${response.status}`);
    this.status = response.status;
    this.kind = problem?.kind;
    this.problems = problem?.problems ?? [];
    this.retryAfter = Number(response.headers.get("Retry-After")) || undefined;
  }
}

type Method = "get" | "post" | "put" | "delete";
type Json<T> = { content: { "application/json": T } };
type Success<T> = { responses: { 200: Json<T> } | { 201: Json<T> } };

/** The paths that take a method and answer with JSON or nothing. */
type Path<M extends Method> = {
  [P in keyof paths]: paths[P][M] extends Success<unknown> | { responses: { 204: unknown } } ? P : never;
}[keyof paths];

type Answer<Op> = Op extends { responses: { 200: Json<infer T> } } ? T : Op extends { responses: { 201: Json<infer T> } } ? T : void;

type Body<Op> = Op extends { requestBody: Json<infer T> } ? { body: T }
  : Op extends { requestBody?: never } ? { body?: never }
  : Op extends { requestBody?: Json<infer T> } ? { body?: T } : never;

type Parts<Op> = (Op extends { parameters: infer P } ? P : never) & Body<Op> & { signal?: AbortSignal };
type Args<Op> = object extends Parts<Op> ? [request?: Parts<Op>] : [request: Parts<Op>];

type Values = Record<string, string | number | boolean | undefined>;
interface AnyRequest { path?: Values; query?: Values; header?: Values; body?: unknown; signal?: AbortSignal }

const given = (values: Values = {}) =>
  Object.entries(values).flatMap(([name, value]): [string, string][] => (value === undefined ? [] : [[name, String(value)]]));

/** Calls a console. It throws a ConsoleError for a refusal, and repeats no request but that of follow. */
export class Client {
  readonly #base: string;
  readonly #options: ClientOptions;

  /** The URL is where the console is mounted, such as "https://host.example/console". */
  constructor(url: string | URL, options: ClientOptions = {}) {
    this.#base = String(url).replace(/\/$/, "");
    this.#options = options;
  }

  readonly get = this.#method("get");
  readonly post = this.#method("post");
  readonly put = this.#method("put");
  readonly delete = this.#method("delete");

  #method<M extends Method>(method: M) {
    return async <P extends Path<M>>(path: P, ...[request]: Args<paths[P][M]>): Promise<Answer<paths[P][M]>> => {
      const response = await this.#send(method, path, request as AnyRequest | undefined);
      return response.status === 204 ? (undefined as Answer<paths[P][M]>) : response.json();
    };
  }

  async #send(method: Method, path: string, request: AnyRequest = {}): Promise<Response> {
    const { token, fetch: send = fetch } = this.#options;
    const url = new URL(this.#base + path.replace(/\{(\w+)\}/g, (_, name) => encodeURIComponent(request.path?.[name] ?? "")));
    url.search = String(new URLSearchParams(given(request.query)));
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const headers = given({ "Content-Type": body && "application/json", Authorization: token && `Bearer ${token}`, ...request.header });
    const response = await send(url, { method: method.toUpperCase(), headers, body, signal: request.signal });
    if (!response.ok) throw new ConsoleError(response, await response.json().catch(() => null));
    return response;
  }

  /**
   * Yields the progress of a run now and after each change, until the run has
   * ended. It reconnects when a stream breaks off, and throws if that fails.
   */
  async *follow(run: string, signal?: AbortSignal): AsyncGenerator<Schemas["Progress"]> {
    for (;;) {
      const response = await this.#send("get", "/api/runs/{run}/events", { path: { run }, signal });
      if (!response.body || !response.headers.get("Content-Type")?.startsWith("text/event-stream")) {
        throw new ConsoleError(response, { detail: "the answer is no stream of events" });
      }
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      try {
        for (let rest = "", chunk; (chunk = await reader.read().catch(() => null)) && !chunk.done; ) {
          const events = (rest + chunk.value).split("\n\n");
          rest = events.pop() ?? "";
          for (const event of events) {
            const data = /(?:^|\n)event: progress\ndata: ([^\n]*)/.exec(event)?.[1];
            if (!data) continue;
            const progress: Schemas["Progress"] = JSON.parse(data);
            yield progress;
            if (progress.run.status !== "running") return;
          }
        }
      } finally {
        await reader.cancel().catch(() => {});
      }
      signal?.throwIfAborted();
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }

  /** Returns a run once it has ended. That it failed is no error here. */
  async wait(run: string, signal?: AbortSignal): Promise<Schemas["Run"]> {
    for await (const _ of this.follow(run, signal));
    return this.get("/api/runs/{run}", { path: { run }, signal });
  }
}
