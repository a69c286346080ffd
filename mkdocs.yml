site_name: blackwell_exact
site_description: Decide Blackwell's order exactly, with certificates anyone can recheck.
strict: true
use_directory_urls: false  # so that the built site also opens from disk

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - autorefs
  - mkdocstrings
  - mkdocs-jupyter: {include: ["*.ipynb"], cache: false}

hooks: [docs/hooks/reference.py]
exclude_docs: hooks/

markdown_extensions:
  - admonition
  - attr_list
  - tables
  - pymdownx.highlight:
      extend_pygments_lang: [{name: claims, lang: yaml}]
  - pymdownx.superfences
  - toc: {permalink: true}

nav:
  - Start here:
      - From a note to a report: index.md
      - A trained model: trained-model.ipynb
  - Tasks:
      - Verify a counterexample: verifying.md
      - Audit a batch of claims: auditing.md
      - Generate test cases: generating.md
      - Read tables: tables.md
      - Reports and pictures: reports.md
      - Check with Lean: lean.md
  - Claims:
      - The claim language: claims.md
      - Real parameters: parameters.md
      - Finite searches: search.md
      - Theorems: theorems.md
  - Orders and information:
      - Problems, tests and garblings: orders.md
      - The ladder of orders: ladder.md
      - Information and real numbers: information.md
  - Representations:
      - Stitching is not Blackwell's order: stitching.md
      - Networks, heads and maps: stitching-reference.md
      - Similarity: similarity.md
      - Getting activations: activations.md
      - Comparing trained layers: networks.md
      - Trained stitching: trained-stitching.md
      - Confidence bounds: bounds.md
      - The pixel shuffle: pixel-shuffle.md
  - Reference: reference.md
  - Background:
      - Conventions: conventions.md
      - Certificates: certificates.md
      - Limits: limits.md
      - Speed: speed.md
      - Architecture: architecture.md
