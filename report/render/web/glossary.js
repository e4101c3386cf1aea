// The view that lists every term.
import { searchBox } from "./controls.js";
import { card, emptyNote, factList, fill, h } from "./dom.js";
import { allTerms } from "./terms.js";

export function glossaryView() {
  const list = h("div", { class: "glossary" });
  const terms = allTerms().sort(([, a], [, b]) => a.label.localeCompare(b.label, "en"));
  const update = () => {
    const found = terms.filter(([id, { label, meaning }]) => search.matches(`${id} ${label} ${meaning}`));
    fill(
      list,
      found.length > 0
        ? factList(found.map(([, entry]) => [entry.label, entry.meaning]))
        : emptyNote("Nothing matches."),
    );
  };
  const search = searchBox("Search terms", update);
  update();
  return [
    h("h1", {}, "Terms"),
    card(
      "What the words mean",
      "A word with a dotted line shows its meaning when you point at it, tap it or tab to it.",
      h("div", { class: "controls" }, search.element),
      list,
    ),
  ];
}
