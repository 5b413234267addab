// Runs in every page before the page's own scripts.
{
  const testing = {
    /** Toasts go after a few seconds, which a busy machine may let pass. */
    toasts: /** @type {Element[]} */ ([]),
    missed: false,
    guard: new AbortController(),

    /** @param {string} selector */
    visible: (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility()),

    /**
     * @param {string} selector
     * @param {string} text
     */
    shows(selector, text) {
      const all = [...this.visible(selector), ...this.toasts.filter((e) => e.matches(selector))];
      return all.some((e) => e.textContent?.includes(text));
    },

    /**
     * Returns where to click. If the element moves before that, the click reaches nothing, and missed stays true.
     * @param {string} selector
     */
    aim(selector) {
      const [target] = this.visible(selector);
      this.missed = true;
      this.guard.abort();
      this.guard = new AbortController();
      let astray = !target || target.matches(":disabled");
      for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        addEventListener(type, (event) => {
          astray ||= type.startsWith("pointer") && !(event.target instanceof Element && event.target.closest(selector));
          if (astray) {
            event.preventDefault();
            event.stopImmediatePropagation();
          } else if (type === "pointerup") {
            this.guard.abort();
            this.missed = false;
          }
        }, { capture: true, signal: this.guard.signal });
      }
      // Only Chromium has this method, so the DOM's types lack it.
      /** @type {Element & {scrollIntoViewIfNeeded(): void} | undefined} */ (target)?.scrollIntoViewIfNeeded();
      const { x, y, width, height } = target?.getClientRects()[0] ?? new DOMRect();
      return [x + width / 2, y + height / 2];
    },
  };
  Object.assign(window, { testing });

  new MutationObserver((changes) => {
    for (const { target, addedNodes } of changes) {
      if (!(target instanceof Element) || target.id !== "toasts") continue;
      testing.toasts.push(...[...addedNodes].filter((node) => node instanceof Element));
    }
  }).observe(document, { childList: true, subtree: true });
}
