// An open page asks again. That must not take the focus, a selection or typed text from its reader.
const steady = html => html.replace(/name="once" value="[^"]*"|<p id="looked".*?<\/p>/gs, '');
const focusable = () => [...document.querySelectorAll('#live :is(a, button, input, summary)')];
const nameOf = element => element.id || element.getAttribute('href') || element.textContent;
let shown = '';
let restore = () => {};

document.addEventListener('htmx:beforeSwap', event => {
  const next = new DOMParser().parseFromString(event.detail.serverResponse, 'text/html').getElementById('live');
  if (!next || !event.detail.shouldSwap) return;
  if (steady(next.innerHTML) === shown || !getSelection().isCollapsed) {
    event.detail.shouldSwap = false;
    if (getSelection().isCollapsed) document.getElementById('looked')?.replaceWith(next.querySelector('#looked') ?? '');
    return;
  }
  shown = steady(next.innerHTML);
  const active = document.activeElement;
  const place = focusable().filter(element => nameOf(element) === nameOf(active)).indexOf(active);
  const typed = [...document.querySelectorAll('#live input[id]')].map(input => [input.id, input.value]);
  const opened = [...document.querySelectorAll('#live details[id][open]')].map(details => details.id);
  restore = () => {
    typed.forEach(([id, value]) => Object.assign(document.getElementById(id) ?? {}, { value }));
    opened.forEach(id => document.getElementById(id)?.setAttribute('open', ''));
    focusable().filter(element => nameOf(element) === nameOf(active))[place]?.focus({ preventScroll: true });
  };
});
document.addEventListener('htmx:afterSwap', () => restore());

// A tab that nobody sees does not keep Spark busy.
document.addEventListener('htmx:beforeRequest', event => document.hidden && event.preventDefault());

// A page that can no longer ask must not pass for a live one.
document.addEventListener('htmx:afterRequest', event => {
  document.getElementById('offline').hidden = event.detail.successful === true;
});

// The plan on the screen is that of the form as it was.
document.addEventListener('input', event => {
  if (event.target.closest('.decides')) document.getElementById('plan').classList.add('outdated');
});
