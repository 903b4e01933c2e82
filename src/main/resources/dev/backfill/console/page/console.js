// A page that can no longer ask must not pass for a live one.
document.addEventListener('htmx:afterRequest', event => {
  document.getElementById('offline').hidden = event.detail.successful === true;
});
