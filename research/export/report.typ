// How each kind of node looks in the PDF. Outside text arrives as strings, which Typst never evaluates.
#let report = json(bytes(sys.inputs.report))
#let (ink, accent, quiet, faint, tint) = ("#1d2425", "#0f6e6e", "#566263", "#d3d8d4", "#f1f5f4").map(rgb)
#let (amber, alarm) = ("#c58a00", "#b3261e").map(rgb)
#let tones = (good: accent, bad: alarm, strong: ink)

#let fonts(han, first: "Noto Sans") = (
  (name: "FiraGO", covers: regex("[\p{Arabic}\u{0640}\u{064b}-\u{0655}\u{0670}]")),
  first,
  "Noto Sans Hebrew",
  "Noto Sans Devanagari",
  "Noto Sans Thai",
  "DejaVu Sans Mono",
  "Noto Sans CJK " + (ja: "JP", ko: "KR").at(han, default: "SC"),
)

#set document(title: report.title, author: "Research Assistant", date: datetime.today())
#set text(font: fonts(""), size: 10pt, fill: ink, ligatures: false)
#set par(leading: 0.72em, spacing: 1.3em)
#set page(
  paper: "a4",
  margin: (x: 23mm, top: 22mm, bottom: 24mm),
  footer: context align(end, text(8pt, quiet, counter(page).display("1 / 1", both: true))),
)
#show heading: set block(above: 1.6em, below: 0.9em)
#show heading: set text(11pt)
#show heading.where(level: 1): set text(13pt)
#show title: set text(18pt)
#show title: set par(leading: 0.55em)
#show link: set text(accent)

// A word wider than its place would run off the page or over its neighbour, so it may break anywhere.
#let fitted(body, longer-than) = layout(place => {
  show regex("[\p{Latin}\p{Cyrillic}\p{Greek}[:graph:]]{" + str(longer-than) + ",}"): word => context {
    if measure(word).width <= place.width { word } else { word.text.clusters().map(box).join() }
  }
  body
})

#let has-word(node, pattern) = node.text.contains(pattern) or node.children.any(child => has-word(child, pattern))
#let long-word = regex("\S{24}")
#let prose(node, body) = if has-word(node, long-word) { fitted(body, 24) } else { body }

#let barred(node, stroke, body, ..more) = {
  let side = if node.rtl { "right" } else { "left" }
  block(width: 100%, stroke: ((side): stroke), inset: ((side): 8pt, y: 3pt), ..more, body)
}

#let draw(node) = {
  let kind = node.kind
  if kind in ("text", "break") { return if kind == "text" { node.text } else { linebreak() } }
  let parts = node.children.map(draw)
  if kind == "row" { return parts }
  let body = if kind != "table" { parts.sum(default: []) }
  if kind == "answer" { return body }

  if kind == "code" { return highlight(fill: tint, text(0.88em, font: fonts(node.han, first: "DejaVu Sans Mono"), node.text)) }
  if kind == "strong" { return strong(body) }
  if kind == "emphasis" { return emph(body) }
  if kind == "strike" { return strike(body) }
  if kind in tones { return text(tones.at(kind), strong(body)) }
  if kind == "link" { return link(node.target, body) }
  if kind == "cite" { return link(label(node.target), node.text) }

  let anchor = if kind in ("heading", "label") and node.target != "" [#metadata(none)#label(node.target)]
  let drawn = if kind == "contents" {
    let lines = node.children.zip(parts).map(((line, name)) => {
      let place = label(line.target)
      (link(place, text(ink, name)), link(place, context str(locate(place).page())))
    })
    block(width: 100%, fill: tint, inset: 11pt, radius: 3pt, below: 2em, {
      strong[Contents]
      grid(columns: (1fr, auto), align: (start, end), column-gutter: 12pt, row-gutter: 0.85em, ..lines.flatten())
    })
  } else if kind == "title" {
    prose(node, title(body))
  } else if kind == "heading" {
    block(sticky: true, above: 1.9em, below: 1.1em, anchor + prose(node, heading(level: node.number - 1, body)))
  } else if kind == "label" {
    let name = heading(level: node.number - 1, text(10.5pt, accent, body))
    block(sticky: true, width: 100%, above: 2em, inset: (bottom: 5pt), stroke: (bottom: 0.6pt + faint), anchor + name)
  } else if kind == "paragraph" {
    prose(node, par(body))
  } else if kind == "byline" {
    block(below: 2.2em, text(8.8pt, quiet, prose(node, body)))
  } else if kind == "aside" {
    set text(8.8pt, quiet)
    prose(node, par(body))
  } else if kind in ("notice", "warning") {
    barred(node, 2pt + if kind == "notice" { amber } else { alarm }, text(9.3pt, prose(node, body)))
  } else if kind == "quote" {
    barred(node, 1.5pt + faint, body)
  } else if kind == "listing" {
    set text(8.3pt, font: fonts(node.han, first: "DejaVu Sans Mono"))
    let lines = node.text.replace("\t", "    ").split("\n").map(text).join(linebreak())
    block(width: 100%, fill: tint, inset: 8pt, radius: 3pt, prose(node, lines))
  } else if kind == "rule" {
    line(length: 100%, stroke: 0.6pt + faint)
  } else if kind == "bullets" {
    list(indent: 4pt, spacing: 0.9em, ..parts)
  } else if kind == "numbers" {
    enum(indent: 2pt, spacing: 0.9em, start: node.number, ..parts)
  } else if kind == "item" {
    set par(spacing: 0.9em)
    body
  } else if kind == "cell" {
    let side = (left: left, center: center, right: right).at(node.style, default: start)
    fitted(block(width: 100%, align(side, body)), 4)
  } else if kind == "table" {
    let count = node.shares.len()
    set text(if count > 10 { 6.5pt } else if count > 6 { 7.5pt } else { 9pt })
    table(
      columns: node.shares.map(share => share * 1fr),
      inset: (x: if count > 6 { 2.5pt } else { 6pt }, y: 6pt),
      stroke: (_, _) => (bottom: 0.6pt + faint),
      fill: (_, row) => if row == 0 { tint },
      table.header(..parts.first().map(strong)),
      ..parts.slice(1).flatten(),
    )
  } else if kind == "entry" {
    let mark = [#text(tones.at(node.style), strong(node.text))#if node.target != "" { label(node.target) }]
    let margin = if node.target == "" { 16pt } else { calc.max(28pt, node.text.len() * 5.6pt) }
    // Only an entry too long to move whole may be split across pages.
    block(above: 1.4em, breakable: node.length > 900, grid(columns: (margin, 1fr), mark, {
      set par(spacing: 0.8em)
      body
    }))
  }
  // A reference keeps its number on the left, whatever the script of its title.
  set text(dir: if node.rtl and kind not in ("entry", "listing") { rtl } else { ltr })
  set text(font: fonts(node.han))
  drawn
}

#for node in report.nodes { draw(node) }
