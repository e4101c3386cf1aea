// The address's fragment, which holds all of a view's state: "#/kernel/3?counters=open".

const settings = () => new URLSearchParams(location.hash.split("?")[1]);

/** The parts before the settings: ["kernel", "3"]. */
export function currentPath() {
  return location.hash.split("?")[0].split("/").slice(1);
}

/** @param {string} name Its value is empty if it is not set. */
export function setting(name) {
  return settings().get(name) ?? "";
}

/**
 * @param {string} path
 * @param {Record<string, string> | URLSearchParams} [chosen]
 */
export function addressOf(path, chosen = {}) {
  const query = String(new URLSearchParams(chosen));
  return `#/${path}${query && `?${query}`}`;
}

/** @type {Map<string, string>} */
const latestAddresses = new Map();

/**
 * The address of a view as the reader left it.
 * @param {string} path
 */
export function latestAddress(path) {
  return latestAddresses.get(path) ?? addressOf(path);
}

export function noteAddress() {
  latestAddresses.set(currentPath().join("/"), addressOf(currentPath().join("/"), settings()));
}

/**
 * Changes the address in place, so that Back leaves the view and does not undo each key.
 * @param {string} name
 * @param {string} value Empty removes it.
 */
export function changeSetting(name, value) {
  const changed = settings();
  if (value) changed.set(name, value);
  else changed.delete(name);
  history.replaceState(null, "", addressOf(currentPath().join("/"), changed));
  noteAddress();
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {string | undefined} index As it stands in an address.
 * @returns {Item | undefined}
 */
export function itemAt(items, index) {
  return /^\d+$/.test(index ?? "") ? items[Number(index)] : undefined;
}
