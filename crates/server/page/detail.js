// One finding: its message and diff, with the evidence marked.
import { element } from "./element.js";

const MARKERS = { added: "+", removed: "-", context: " " };

export function detail({ row, ...finding }) {
  const words = new Set(row.evidence.words.map((word) => word.text));
  const pieces = finding.message.split(/([\p{L}\p{N}_]+)/u);
  const hash = element("code", {}, finding.commit.slice(0, 10));
  const remarks = [
    row.advisories.length > 0 && `${row.claims_fix ? "names" : "only mentions"} ${row.advisories.map(({ id }) => id).join(", ")}`,
    row.weakness && `weakness: ${row.weakness.family}`,
    row.evidence.history && `follows other likely fixes near ${row.evidence.history.path} or by its author`,
    finding.gone && "this commit is no longer on a branch",
    finding.copies.length > 0 && `also committed as ${finding.copies.map((copy) => copy.slice(0, 10)).join(", ")}`,
    row.truncated && "truncated",
    row.incomplete && "the clone lacks some of its content",
    row.note,
  ];
  const unread = finding.diff.filter((file) => file.hunks.length === 0).map((file) => file.path);
  return [
    element("p", {},
      element("b", { className: finding.confidence }, `${finding.score.toFixed(3)} ${finding.confidence}`),
      remarks.filter(Boolean).map((remark) => ` · ${remark}`)),
    element("p", { className: "files" },
      finding.url ? element("a", { href: finding.url, target: "_blank", rel: "noreferrer" }, hash) : hash,
      [finding.repository, finding.author, finding.date.slice(0, 10)].filter(Boolean).map((fact) => ` · ${fact}`)),
    element("p", { className: "message" }, pieces.map((piece) => (words.has(piece.toLowerCase()) ? element("mark", {}, piece) : piece))),
    ...finding.diff.filter((file) => file.hunks.length > 0).flatMap(fileDiff),
    element("p", { className: "files" }, unread.length > 0 && `Also changed: ${unread.join(", ")}`),
  ];
}

function fileDiff({ path, truncated, hunks }) {
  const line = ({ change, line, text, evidence }) => {
    const made = element("span", { className: evidence ? `${change} evidence` : change }, MARKERS[change] + text);
    made.dataset.line = line;
    return made;
  };
  const lines = hunks.flatMap((hunk) => [element("span", { className: "heading" }, `@@ ${hunk.heading}`), ...hunk.lines.map(line)]);
  return [element("h2", {}, path, truncated && " (in part)"), element("pre", {}, lines)];
}
