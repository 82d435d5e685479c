site_name: copista
strict: true
use_directory_urls: false
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/reference/generate.py]
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions:
  - attr_list
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core, plugins]
          options:
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            preload_modules: [copista_plugins]
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
nav:
  - index.md
  - first-copy.md
  - ideas.md
  - Making a copy:
      - tables.md
      - oracles.md
      - choosing.md
      - no-data.md
      - scores.md
      - rules.md
      - formulas.md
      - runs.md
      - readable.md
      - scikit-learn.md
  - Using a copy:
      - production.md
      - exports.md
      - compare.md
      - report.md
      - legacy.md
      - fairness.md
      - online.md
  - Research:
      - plugins.md
      - bench.md
      - paper.md
      - benchmarks.md
  - Reference:
      - reference/components.md
      - reference/config.md
      - reference/commands.md
      - reference/api.md
      - reference/plugin.md
      - formats.md
      - internals.md
      - architecture.md
