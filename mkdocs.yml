site_name: ck-tuning
theme: readthedocs
use_directory_urls: false
hooks: [docs/generate.py]
exclude_docs: |
  generate.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_source: false
            show_root_heading: true
            show_root_full_path: false
            show_if_no_docstring: true
            extensions: [docs/generate.py]
            show_bases: false
            filters: ["!^_"]
            merge_init_into_class: true
            inherited_members: true
nav:
  - Home: index.md
  - Starting: [tutorial.md, recipes.md, faq.md, glossary.md]
  - Tuning: [tuning-weights.md, tuning-your-code.md, tuning-optimizers.md]
  - Analyzing: [analyzing-matches.md, analyzing-weights.md, analyzing-games.md]
  - Exporting: [exporting.md]
  - Looking up:
      - games.md
      - features.md
      - statistics.md
      - formats.md
      - reference/commands.md
      - api.md
      - reference/tuning.md
      - reference/ck_engine.md
  - Background: [performance.md, findings.md, architecture.md]
