/** Creates an element. A string in `children` becomes a text node, so input data cannot be markup. */
export function createElement<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

export function createButton(text: string, onClick: () => void): HTMLButtonElement {
  const button = createElement('button', '', text);
  button.addEventListener('click', onClick);
  return button;
}

export function createTableRow(tag: 'th' | 'td', cells: readonly (Node | string)[]): HTMLElement {
  return createElement('tr', '', ...cells.map((cell) => createElement(tag, '', cell)));
}

/** Returns the JSON text that `writePage` embedded in the page. */
export const readEmbeddedJson = () => document.querySelector('#data')?.textContent ?? '';

/** Returns the value of a custom property of base.css, which depends on the colour scheme. */
export const getThemeColor = (name: 'text' | 'muted') =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** The colours also differ in lightness. Blue and orange are distinct under colour blindness. */
export const colors = {
  blue: '#2b7bba',
  orange: '#e8762c',
  violet: '#8d6cb8',
  green: '#2f9e77',
  grey: '#8b95a3',
};
