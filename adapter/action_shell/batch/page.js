// Every row is one line of HTML, and only one page of them is ever in the document.
const byId = id => document.getElementById(id);
const body = document.querySelector("tbody");
const size = Number(body.dataset.size);
const rows = byId("rows").textContent.split("\n").filter(Boolean);
const cell = (row, column) => row.split("<td", column + 2)[column + 1];
const text = html => html.slice(html.indexOf(">") + 1).replace(/<[^>]*>/g, "");
const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
let sorted = rows, shown = rows, start = 0, searchable;

function draw() {
  body.innerHTML = shown.slice(start, start + size).join("");
  const [first, last, all] = [start + 1, Math.min(start + size, shown.length), shown.length].map(n => n.toLocaleString("en"));
  byId("range").textContent = shown.length ? `${first} to ${last} of ${all}` : "No task matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + size >= shown.length;
}

function filter() {
  const kind = byId("class").value;
  const words = byId("find").value.trim().toLowerCase().replace(/[&<>]/g, sign => ESCAPES[sign]);
  if (words) searchable ??= new Map(rows.map(row => [row, text(row.replaceAll("<td", " <td")).toLowerCase()]));
  shown = sorted.filter(row => (!kind || text(cell(row, 1)) === kind) && (!words || searchable.get(row).includes(words)));
  start = 0;
  draw();
}

function sort(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  // Digits are padded, so that task-9 comes before task-10.
  const key = heading.classList.contains("number")
    ? html => Number(/data-n="([^"]*)"/.exec(html)?.[1] ?? -1)
    : html => text(html).toLowerCase().replace(/\d+/g, digits => digits.padStart(12, "0"));
  const keyed = sorted.map(row => [key(cell(row, heading.cellIndex)), row]);
  sorted = keyed.sort(([a], [b]) => sign * (a < b ? -1 : a > b ? 1 : 0)).map(([, row]) => row);
  filter();
}

for (const button of document.querySelectorAll("th button")) button.onclick = () => sort(button.parentNode);
byId("find").oninput = byId("class").onchange = filter;
byId("previous").onclick = () => { start -= size; draw(); };
byId("next").onclick = () => { start += size; draw(); };
byId("previous").hidden = byId("next").hidden = rows.length <= size;
document.querySelector("nav").hidden = false;
filter();
