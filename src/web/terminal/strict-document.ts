const nonce = document.querySelector<HTMLMetaElement>("meta[name=style-nonce]")?.content ?? "";

function createElement(tag: string): HTMLElement {
  const element = document.createElement(tag);
  if (tag === "style") element.nonce = nonce;
  element.setAttribute = (name, value) => {
    if (name === "style") element.style.cssText = value;
    else Element.prototype.setAttribute.call(element, name, value);
  };
  return element;
}

/** xterm.js writes style elements and attributes. Through this document it does so in ways that the page's policy allows. */
export const strictDocument = new Proxy(document, {
  get(target, name) {
    const value = name === "createElement" ? createElement : Reflect.get(target, name);
    return typeof value === "function" ? value.bind(target) : value;
  },
});
