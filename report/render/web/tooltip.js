// Shows an element's `data-tip` while it has the pointer or the focus, or after a tap.
import { h } from "./dom.js";

export function installTooltip() {
  const tooltip = h("div", { id: "tooltip", role: "tooltip", hidden: true });
  /** @type {Element | null} */
  let owner = null;
  /** @param {EventTarget | null} target */
  const show = (target) => {
    owner?.removeAttribute("aria-describedby");
    owner = target instanceof Element ? target.closest("[data-tip]") : null;
    tooltip.hidden = !owner;
    if (!owner) return;
    owner.setAttribute("aria-describedby", tooltip.id);
    tooltip.textContent = owner.getAttribute("data-tip");
    const box = owner.getBoundingClientRect();
    const centred = box.left + (box.width - tooltip.offsetWidth) / 2;
    const left = Math.max(8, Math.min(centred, document.documentElement.clientWidth - tooltip.offsetWidth - 8));
    const fitsBelow = box.bottom + tooltip.offsetHeight + 16 < innerHeight;
    const top = fitsBelow ? box.bottom + 8 : box.top - tooltip.offsetHeight - 8;
    tooltip.style.translate = `${left + scrollX}px ${top + scrollY}px`;
  };
  document.body.append(tooltip);
  let wasShownBeforeTouch = true;
  document.addEventListener("pointerover", (event) => event.pointerType !== "touch" && show(event.target));
  document.addEventListener("pointerdown", ({ pointerType, target }) => {
    wasShownBeforeTouch = pointerType !== "touch" || (target instanceof Element && Boolean(owner?.contains(target)));
  });
  document.addEventListener("click", (event) => {
    if (wasShownBeforeTouch) return;
    wasShownBeforeTouch = true;
    show(event.target);
    // A mark in a chart says what it is only in its tip, so the first tap shows that and the second follows it.
    if (owner?.matches(".chart a, .flame a")) event.preventDefault();
  });
  document.addEventListener("focusin", (event) => show(event.target));
  document.addEventListener("focusout", () => show(null));
  document.addEventListener("keydown", (event) => event.key === "Escape" && show(null));
  addEventListener("hashchange", () => show(null));
}
