const isServed = location.protocol.startsWith("http") && /\/v1\/jobs\/[^/]+\/report$/.test(location.pathname);
document.getElementById("downloads").hidden = !isServed;

const table = document.getElementById("rules");
if (table) {
  const search = document.getElementById("search");
  const headings = [...table.tHead.rows[0].cells];
  const rows = [...table.tBodies[0].rows];
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const texts = rows.map((row) => {
    const names = [...row.querySelectorAll(".item, .segment, .sides [title]")];
    return plain(names.map((name) => `${name.textContent} ${name.title}`).join("\n"));
  });

  // Without scripts, as in a mail's preview, every row shows.
  const more = document.getElementById("more");
  if (more) {
    more.hidden = false;
    table.classList.add("folded");
    more.addEventListener("click", () => {
      more.hidden = true;
      table.classList.remove("folded");
    });
  }

  search.hidden = false;
  search.addEventListener("input", () => {
    more?.click();
    const words = plain(search.value).split(/\s+/);
    rows.forEach((row, at) => {
      row.hidden = !words.every((word) => texts[at].includes(word));
    });
    const shown = rows.filter((row) => !row.hidden).length;
    const { leftOut } = table.dataset;
    const others = leftOut && ` The other ${leftOut} are not on this page, and were not searched.`;
    const status = `Found in ${shown || "none"} of the ${rows.length} listed.${others}`;
    document.getElementById("shown").textContent = search.value && status;
  });

  headings.forEach((heading, column) => {
    heading.querySelector("button")?.addEventListener("click", () => {
      const first = column === 0 ? "ascending" : "descending";
      const opposite = { ascending: "descending", descending: "ascending" };
      const order = opposite[heading.ariaSort] ?? first;
      const sign = order === "ascending" ? 1 : -1;
      // An undefined value goes last.
      const key = ({ cells }) => (cells[column].dataset.value ? sign * cells[column].dataset.value : Number.MAX_VALUE);
      table.tBodies[0].append(...[...rows].sort((a, b) => key(a) - key(b)));
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = order;
    });
  });
}
