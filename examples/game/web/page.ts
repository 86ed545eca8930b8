/** Returns the element of index.html that has an id. */
export function element<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** Sets the text of an element. Equal text is left alone, so that a screen reader does not repeat it. */
export function show(id: string, text: string): void {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** Returns an element that holds a stranger's text, which can neither be markup nor turn the text around it. */
export function isolated(text: string): HTMLElement {
  const holder = document.createElement("bdi");
  holder.textContent = text;
  return holder;
}

/** Says how the game stands. */
export function showStatus(text: string): void {
  show("status", text);
  element("status").classList.remove("trouble");
  element("field").classList.remove("stale");
}

/** Says what is wrong, and dims the field, which no longer shows the present. */
export function showTrouble(text: string): void {
  show("status", text);
  element("status").classList.add("trouble");
  element("field").classList.add("stale");
}
