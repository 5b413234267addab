// What a person has typed and the server has not yet taken.

/**
 * A ready draft goes out with the next save. A held one waits for its author, since the field has changed under it.
 * @typedef {{action: "accept" | "edit" | "remove", text?: string, value?: string, copied?: boolean, ready?: boolean, held?: boolean}} Draft
 */
/** @typedef {{path: string, action: string}} Change */

/**
 * @param {string} path
 * @param {string} outer
 */
export const within = (path, outer) => `${path}/`.startsWith(`${outer}/`);

/**
 * Returns where a place stands after a change, or null if that has removed it.
 * @param {string} path
 * @param {Change} change
 */
export function moved(path, change) {
  if (change.action !== "remove") return path;
  if (within(path, change.path)) return null;
  const list = change.path.slice(0, change.path.lastIndexOf("/") + 1);
  const row = path.startsWith(list) ? parseInt(path.slice(list.length), 10) : -1;
  return row > Number(change.path.slice(list.length)) ? list + (row - 1) + path.slice(list.length + String(row).length) : path;
}

/**
 * Carries drafts over the changes that were made since, and returns the texts whose row is gone.
 * @param {Map<string, Draft>} drafts
 * @param {Change[]} changes
 * @param {(change: Change) => boolean} isOwn
 */
export function rebase(drafts, changes, isOwn) {
  const lost = [];
  for (const change of changes) {
    const before = [...drafts];
    drafts.clear();
    for (const [path, draft] of before) {
      const now = moved(path, change);
      const touched = !isOwn(change) && change.action !== "add" && (within(path, change.path) || within(change.path, path));
      if (now === null && draft.text) lost.push(draft.text);
      if (now === null || (touched && draft.action !== "edit")) continue;
      drafts.set(now, touched ? { ...draft, held: true, ready: false } : draft);
    }
  }
  return lost;
}

/**
 * Returns the body that saves drafts. Rows go last, from the bottom up, so that no path moves before it is used.
 * @param {number} revision
 * @param {[string, Draft][]} drafts
 * @param {object[]} more
 */
export function bodyOf(revision, drafts, more) {
  const removed = drafts.filter(([, d]) => d.action === "remove").sort(([a], [b]) => b.localeCompare(a, "en", { numeric: true }));
  const others = drafts.filter(([path]) => !removed.some(([row]) => within(path, row)));
  const changes = [...others, ...removed].map(([path, { action, text, value, copied }]) =>
    // A value is JSON already, whose digits a script's numbers would not keep.
    value === undefined ? JSON.stringify({ path, action, text, copied }) : `{"path":${JSON.stringify(path)},"action":"edit","value":${value}}`);
  return new Blob([`{"revision":${revision},"changes":[${[...changes, ...more.map((c) => JSON.stringify(c))]}]}`], { type: "application/json" });
}
