# The manual as a web site: `make docs`. Its pages also read as plain Markdown.
site_name: pqlab
site_description: Measures what post-quantum DNSSEC costs, and which way of delivering it works best
site_dir: build/site
# So that the site also opens from a folder, without a web server.
use_directory_urls: false

theme:
  name: readthedocs
  # The theme would fetch highlight.js from the network.
  highlightjs: false
extra_css: [site.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - toc: {permalink: true}

nav:
  - index.md
  - Getting started:
      - getting-started/laptop.md
      - getting-started/kind.md
      - getting-started/shared-cluster.md
  - Guides:
      - guides/compare-deliveries.md
      - guides/write-an-experiment.md
      - guides/networks-and-load.md
      - guides/reproduce-the-papers.md
      - guides/assess-a-zone.md
      - guides/sign-a-zone.md
      - guides/test-your-software.md
      - guides/run-the-service.md
  - Explanation:
      - explanation/testbed.md
      - explanation/method.md
      - explanation/deliveries.md
      - explanation/findings.md
      - explanation/performance.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/columns.md
      - reference/algorithms.md
      - reference/limits.md
      - reference/program-files.md
      - reference/chart-values.md
      - API: reference/api.md
      - reference/metrics.md
      - Formats:
          - formats/zone-files.md
          - formats/query-files.md
          - formats/sidecars.md
          - formats/arrf.md
          - formats/qbf.md
          - formats/sl-dnssec.md
          - formats/parity.md
          - formats/message-fragments.md
          - formats/atr.md
          - formats/merkle-tree-ladders.md
          - formats/key-delivery.md
      - glossary.md
      - reference/licences.md
  - Contributing:
      - contributing.md
