// Hides the findings that do not match the controls. Without scripts, all are shown and the controls are not.
const form = document.getElementById("filter");

/**
 * "rank 3" means that rank alone. Any other words must all occur.
 * @param {HTMLElement} entry
 * @param {string} text
 * @param {string} query
 */
function matches(entry, text, query) {
  const rank = /^rank (\d+)$/.exec(query);
  if (rank) {
    const said = new RegExp(`\\brank ${rank[1]}\\b`).test(entry.textContent ?? "");
    return said || (entry.dataset.ranks ?? "").includes(` ${rank[1]} `);
  }
  return query.split(/\s+/).every((word) => text.toLowerCase().includes(word));
}

/** @param {HTMLElement} controls */
function filter(controls) {
  const query = controls.querySelector("input")?.value.trim().toLowerCase() ?? "";
  const rule = controls.querySelector("select")?.value;
  const levels = [...controls.querySelectorAll("input")].filter((box) => box.checked).map((box) => box.value);
  let shown = 0;
  for (const article of document.querySelectorAll("article")) {
    const first = article.querySelector("div");
    if (!first) continue;
    const gist = [...first.querySelectorAll("h3, p:not(.place)")].map((part) => part.textContent).join(" ");
    let others = 0;
    for (const item of article.querySelectorAll("li")) {
      item.hidden = !matches(item, `${gist} ${item.textContent}`, query);
      others += Number(!item.hidden);
    }
    const own = Number(matches(first, [...first.children].map((part) => part.textContent).join(" "), query));
    const isWanted = levels.includes(article.className) && (!rule || rule === article.dataset.rule);
    article.hidden = !isWanted || own + others === 0;
    shown += article.hidden ? 0 : own + others;
    const details = article.querySelector("details");
    if (details && query) details.open = !own;
  }
  const output = controls.querySelector("output");
  if (output) output.value = `${shown.toLocaleString("en")} shown`;
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", () => filter(form));
  form.addEventListener("change", () => filter(form));
  filter(form);
}
