site_name: tfgeval
site_description: The evaluation suite for talking-face systems
theme:
  name: mkdocs
  color_mode: auto
  highlightjs: false  # it would be fetched from another site
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            show_root_heading: true
            show_source: false
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            filters: ["!^_"]
hooks:
  - .ci/manual_links.py
markdown_extensions:
  - toc:
      permalink: true
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start: index.md
  - Installing: install.md
  - Tutorial: tutorial.md
  - Score:
      - scoring.md
      - inputs.md
      - notices.md
      - training-loop.md
      - weights.md
      - speed.md
      - cluster.md
  - Metrics:
      - metrics.md
      - metrics/picture.md
      - metrics/sync.md
      - metrics/lip-motion.md
      - metrics/syncnet.md
      - metrics/landmarks.md
      - metrics/identity.md
      - metrics/motion.md
      - metrics/expression.md
      - metrics/voice.md
      - metrics/meshes.md
      - validation.md
      - pitfalls.md
      - own-metric.md
  - Results:
      - tables.md
      - compare.md
      - report.md
      - gate.md
      - leaderboard.md
      - study.md
      - ratings.md
      - result-file.md
  - Models:
      - avist.md
      - talk3d.md
      - cclcap.md
      - experiments.md
      - paper-claims.md
  - API: api.md
  - Development: development.md
