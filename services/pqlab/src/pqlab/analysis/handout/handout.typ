// A handout as PDF. Its words arrive as strings, which Typst never reads as markup.
#let content = json(bytes(sys.inputs.content))
#let tones = (good: rgb("#1a7038"), caution: rgb("#8a5a00"), bad: rgb("#b3261e"), quiet: luma(100))

#set document(title: content.title, keywords: content.mark)
#set text(size: 10.5pt, lang: "en", hyphenate: false, number-type: "lining")
#set par(spacing: 0.9em, leading: 0.55em)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 16mm, bottom: 18mm),
  footer: context text(size: 8pt, fill: tones.quiet)[
    #content.title #h(1fr) #counter(page).display("1 of 1", both: true)
  ],
)
#show heading: set text(size: 13pt)
#show heading: set block(above: 1.3em, below: 0.7em)

#let caption(title) = if title != "" { block(sticky: true, above: 1.2em, below: 0.6em, strong(title)) }

#let entry(it) = text(
  fill: if it.tone == none { black } else { tones.at(it.tone) },
  weight: if it.tone in (none, "quiet") { "regular" } else { "bold" },
  it.text,
)

// A column of figures is as wide as its widest figure, or word of its heading, and a share of what is left.
// Without figures, the last column takes what is left.
#let widths(part) = if part.columns.any(it => it.unit != none) {
  part.columns.enumerate().map(((x, column)) => if column.unit == none { auto } else {
    let pieces = column.head.split(" ").map(strong) + part.rows.map(row => entry(row.at(x)))
    (calc.max(..pieces.map(it => measure(it).width)) / 1pt + 8) * 1fr
  })
} else {
  (auto,) * (part.columns.len() - 1) + (1fr,)
}

#let report-table(part) = block(breakable: part.rows.len() > 24, {
  caption(part.title)
  set text(size: 9pt)
  context table(
    columns: widths(part),
    align: (x, y) => (if part.columns.at(x).unit == none { left } else { right }) + (if y == 0 { bottom } else { top }),
    inset: (x: 4pt, y: 3.5pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.7pt } else { 0.3pt + luma(200) }),
    table.header(..part.columns.map(it => strong(it.head))),
    // A figure is never broken from its unit.
    ..part.rows.map(row => row.zip(part.columns).map(((it, column)) => {
      if column.unit == none { entry(it) } else { box(width: measure(entry(it)).width, entry(it)) }
    })).flatten(),
  )
  if part.note != "" { text(fill: tones.quiet, part.note) }
})

#text(size: 19pt, weight: "bold", content.title)
#block(above: 0.9em, text(fill: tones.quiet, content.subtitle))

#for chapter in content.chapters {
  if chapter.starts_page { pagebreak(weak: true) }
  heading(chapter.title)
  for (place, part) in chapter.parts.enumerate() {
    if part.is == "point" {
      // A chapter's first words stay with what they introduce.
      block(sticky: place == 0, if part.lead == "" { part.text } else [#strong(part.lead) #part.text])
    } else if part.is == "table" {
      report-table(part)
    } else {
      for name in part.images {
        caption(part.title)
        image(name, width: 100%, alt: part.title)
      }
    }
  }
}
