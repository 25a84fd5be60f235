const table = document.getElementById("rules");
const search = document.getElementById("search");
const headings = [...table.tHead.rows[0].cells];
const rows = [...table.tBodies[0].rows];

search.hidden = false;
search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const items = [...row.querySelectorAll(".rule .item")].map((item) => item.textContent);
    row.hidden = !words.every((word) => items.join("\n").toLowerCase().includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.getElementById("shown").textContent = search.value && `${shown} of ${rows.length}`;
});

headings.forEach((heading, column) => {
  heading.querySelector("button")?.addEventListener("click", () => {
    const sign = heading.ariaSort === "descending" ? 1 : -1;
    const value = (row) => Number(row.cells[column].dataset.value);
    table.tBodies[0].append(...[...rows].sort((a, b) => sign * (value(a) - value(b))));
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
  });
});
