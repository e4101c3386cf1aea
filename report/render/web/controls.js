// Controls whose state is a setting in the address. `name` is that of the setting.
import { changeSetting, setting } from "./address.js";
import { fill, h } from "./dom.js";
import { formatCount } from "./format.js";

/**
 * A box whose words must all be found, in any order. "/" moves the focus to it.
 * @param {string} label
 * @param {() => void} changed
 */
export function searchBox(label, changed) {
  const oninput = () => {
    changeSetting("search", element.value);
    changed();
  };
  const element = h("input", {
    type: "search",
    value: setting("search"),
    placeholder: label,
    "aria-label": label,
    "aria-keyshortcuts": "/",
    oninput,
  });
  /** @param {string} text */
  const matches = (text) => {
    const lower = text.toLowerCase();
    return element.value
      .toLowerCase()
      .split(/\s+/)
      .every((word) => lower.includes(word));
  };
  return { element, matches };
}

/**
 * @param {string} name
 * @param {string} label
 * @param {() => void} changed
 */
export function checkBox(name, label, changed) {
  const onchange = () => {
    changeSetting(name, input.checked ? "on" : "");
    changed();
  };
  const input = h("input", { type: "checkbox", checked: setting(name) === "on", onchange });
  return { element: h("label", { class: "check" }, input, label), input };
}

/**
 * @param {string} name
 * @param {string} label
 * @param {[string, string][]} options A value and its text. The first is the default.
 * @param {() => void} changed
 */
export function choice(name, label, options, changed) {
  const onchange = () => {
    changeSetting(name, input.selectedIndex === 0 ? "" : input.value);
    changed();
  };
  const input = h(
    "select",
    { "aria-label": label, onchange },
    options.map(([value, text]) => h("option", { value, selected: value === setting(name) }, text)),
  );
  return { element: h("label", { class: "check" }, label, input), input };
}

/**
 * @param {string} name
 * @param {Child} summary
 * @param {...Child} body
 */
export function disclosure(name, summary, ...body) {
  // The toggle event comes later than the click, when the address may be another view's.
  const onclick = () => changeSetting(name, details.open ? "" : "open");
  const details = h("details", { open: setting(name) === "open" }, h("summary", { onclick }, summary), body);
  return details;
}

/** The buttons under a list that is drawn a page at a time. */
export class Pager {
  /**
   * @param {string} name
   * @param {number} pageSize
   * @param {() => void} changed
   * @param {string} [noun] What there is more of.
   */
  constructor(name, pageSize, changed, noun = "") {
    this.pageSize = pageSize;
    this.noun = noun;
    this.limit = Math.max(pageSize, Math.floor(Number(setting(name))) || 0);
    /** @param {number} limit */
    const show = (limit) => {
      this.limit = limit;
      changeSetting(name, limit === pageSize ? "" : String(limit));
      const pressed = document.activeElement;
      changed();
      if (pressed instanceof HTMLElement && pressed.hidden) (this.more.hidden ? this.fewer : this.more).focus();
    };
    this.more = h("button", { class: "more", onclick: () => show(this.limit + 4 * pageSize) });
    this.fewer = h("button", { class: "more", onclick: () => show(pageSize) }, "Show fewer");
    this.element = h("div", {}, this.more, this.fewer);
  }

  /**
   * @template Item
   * @param {Item[]} items
   */
  cut(items) {
    const left = items.length - this.limit;
    this.more.hidden = left <= 0;
    this.more.textContent = `Show more ${this.noun && `${this.noun} `}(${formatCount(Math.max(0, left))} left)`;
    this.fewer.hidden = Math.min(this.limit, items.length) <= this.pageSize;
    return items.slice(0, this.limit);
  }
}

/**
 * Fills `parent` anew. If the focus was inside, it goes to the new element of the same id.
 * @param {Element} parent
 * @param {...Child} children
 */
export function refill(parent, ...children) {
  const focusedId = parent.contains(document.activeElement) ? document.activeElement?.id : "";
  fill(parent, children);
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
}
