// Runs in every page before the page's own scripts.
window.testing = {
  /** Toasts go after a few seconds, which a busy machine may let pass. */
  toasts: [],
  missed: false,

  visible: (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility()),

  shows(selector, text) {
    const all = [...this.visible(selector), ...this.toasts.filter((e) => e.matches(selector))];
    return all.some((e) => e.textContent.includes(text));
  },

  /** Returns where to click. If the element moves before that, the click reaches nothing, and missed stays true. */
  aim(selector) {
    const [target] = this.visible(selector);
    this.missed = true;
    this.guard?.abort();
    this.guard = new AbortController();
    let astray = !target || target.disabled;
    for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      addEventListener(type, (event) => {
        astray ||= type.startsWith("pointer") && !event.target.closest(selector);
        if (astray) (event.preventDefault(), event.stopImmediatePropagation());
        else if (type === "pointerup") (this.guard.abort(), (this.missed = false));
      }, { capture: true, signal: this.guard.signal });
    }
    target?.scrollIntoViewIfNeeded();
    const { x, y, width, height } = target?.getClientRects()[0] ?? new DOMRect();
    return [x + width / 2, y + height / 2];
  },
};

new MutationObserver((changes) => {
  for (const { target, addedNodes } of changes) if (target.id === "toasts") testing.toasts.push(...addedNodes);
}).observe(document, { childList: true, subtree: true });
