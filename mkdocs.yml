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
  - Learn: [tutorial.md, recipes.md, faq.md, glossary.md]
  - Tune: [games.md, features.md, studies.md, engines.md, optimizers.md]
  - Measure: [matches.md, statistics.md, analysis.md, files.md]
  - Compete: [tournaments.md]
  - Reference:
      - reference/commands.md
      - api.md
      - reference/tuning.md
      - reference/ck_engine.md
      - formats.md
  - Background: [performance.md, findings.md, architecture.md]
