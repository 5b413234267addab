// Builds and runs a workflow with the packed client. TestTypeScript compiles and runs it.
import { Client, ConsoleError } from "assay-console";

declare const process: { argv: string[] };
const api = new Client(process.argv[2], { token: process.argv[3] });
const path = { workflow: "approve" };

await api.post("/api/workflows", { body: { name: "approve", nodes: [{ id: "ask", type: "wait" }] } });
try {
  await api.post("/api/workflows/{workflow}/versions", { path });
} catch (error) {
  if (!(error instanceof ConsoleError)) throw error;
  console.log(error.status, error.problems[0].node, error.problems[0].field);
}
await api.put("/api/workflows/{workflow}/draft/nodes/{node}", { path: { ...path, node: "ask" }, body: { settings: { signal: "answer" } } });
await api.post("/api/workflows/{workflow}/draft/nodes", { path, body: { id: "say", type: "set", input: "${input}: ${prev}" } });
const draft = await api.post("/api/workflows/{workflow}/draft/edges", { path, body: { from: "ask", to: "say" } });
const version = await api.post("/api/workflows/{workflow}/versions", { path, header: { "If-Match": draft.revision } });

const { id } = await api.post("/api/workflows/{workflow}/runs", { path, body: { input: "Köln", key: "first" } });
try {
  await api.post("/api/workflows/{workflow}/runs", { path });
} catch (error) {
  if (!(error instanceof ConsoleError)) throw error;
  console.log(error.status, error.kind, error.retryAfter);
}
for await (const { steps } of api.follow(id)) {
  if (steps.some((step) => step.signals?.includes("answer"))) break;
}
await api.post("/api/runs/{run}/signals", { path: { run: id }, body: { name: "answer", data: "yes" } });
const run = await api.wait(id);
const listed = await api.get("/api/runs", { query: { status: "succeeded", version: undefined } });
console.log(version.number, run.status, run.output, listed.items.length);

export async function mistakes() {
  // @ts-expect-error: there is no such path.
  await api.get("/api/jobs");
  // @ts-expect-error: the path lacks its parameter.
  await api.get("/api/runs/{run}");
  // @ts-expect-error: an edge needs both ends.
  await api.post("/api/workflows/{workflow}/draft/edges", { path, body: { from: "ask" } });
  // @ts-expect-error: there is no such status.
  await api.get("/api/runs", { query: { status: "done" } });
  // @ts-expect-error: a run has no such member.
  return (await api.wait(id)).result;
}
