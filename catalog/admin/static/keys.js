// The keyboard. An element with aria-keyshortcuts answers to that key, unless the
// user is typing.

/** @param {HTMLDetailsElement} editor */
function focusInput(editor) {
  const input = /** @type {HTMLInputElement | null} */ (editor.querySelector("textarea, select, input"));
  input?.focus();
  if (input?.matches("[data-enter]:not(select)")) input.select();
}

// Not on "toggle", which comes later: the first letters of a fast typist would be shortcuts.
document.addEventListener("click", (event) => {
  const editor = event.target instanceof Element ? event.target.closest(".editor > summary")?.parentElement : null;
  if (!(editor instanceof HTMLDetailsElement)) return;
  event.preventDefault();
  editor.open = !editor.open;
  if (editor.open) focusInput(editor);
});

document.addEventListener("keydown", (event) => {
  const target = event.target;
  if (!(target instanceof HTMLElement) || event.isComposing || document.querySelector("dialog[open]")) return;
  const editor = target.closest("details.editor[open]") ?? document.querySelector("details.editor[open]");
  if (event.key === "Escape" && editor) {
    editor.removeAttribute("open");
    editor.querySelector("form")?.reset();
    for (const note of editor.querySelectorAll(".clash, output")) note.remove();
    editor.querySelector("summary")?.focus();
    return;
  }
  const command = event.ctrlKey || event.metaKey;
  const ownsEnter = target instanceof HTMLTextAreaElement || target instanceof HTMLSelectElement;
  if (event.key === "Enter" && ownsEnter && (command || ("enter" in target.dataset && !event.shiftKey))) {
    event.preventDefault();
    target.form?.requestSubmit();
    return;
  }
  // A key that is held down must not decide one case after the other, nor any key drop an open edit.
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  if (command || event.altKey || event.repeat || editor || typing) return;
  const element = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(event.key.toUpperCase())}"]`);
  if (!(element instanceof HTMLElement)) return;
  event.preventDefault();
  if (element.matches("[type=search]")) element.focus();
  else element.click();
});
