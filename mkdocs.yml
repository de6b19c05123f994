# The manual as a site. After `pip install -e ".[docs]"`, `mkdocs build --strict` writes it to site/,
# and `mkdocs serve` shows it as you edit.
site_name: Gloam
site_description: A 3D game engine for Python in which every light casts a shadow
use_directory_urls: false  # so that the pages also open from the disk, though search needs a server
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/site_hooks.py]
extra_css: [site.css]
watch: [README.md, game]

nav:
  - Home: index.md
  - Getting started:
      - tutorial.md
      - editor-tutorial.md
      - gallery.md
      - playing.md
      - glossary.md
  - Making a game:
      - scripting.md
      - systems.md
      - input.md
      - physics.md
      - joints.md
      - navigation.md
      - cameras.md
      - third-person.md
      - hud.md
      - controls.md
      - menus.md
      - sound.md
      - sandbox.md
      - sandbox-files.md
      - seeing-why.md
      - scene-files.md
      - prefabs.md
      - saving.md
      - testing.md
      - shipping.md
  - Graphics:
      - lights.md
      - shadows.md
      - bounce.md
      - reflections.md
      - materials.md
      - glass.md
      - particles.md
      - shaders.md
      - passes.md
      - learnopengl.md
      - models.md
      - animation.md
  - API reference:
      - Index: api.md
      - reference/app.md
      - reference/input.md
      - reference/entities.md
      - reference/meshes.md
      - reference/lights.md
      - reference/passes.md
      - reference/physics.md
      - reference/particles.md
      - reference/hud.md
      - reference/controls.md
      - reference/settings.md
      - reference/testing.md
  - About the engine:
      - performance.md
      - limits.md
      - architecture.md
      - Changelog: repository/CHANGELOG.md
      - Contributing: repository/CONTRIBUTING.md
      - Licence: repository/LICENSE.md
      - Bundled licences: licences.md
not_in_nav: /repository/

validation:  # with --strict, each of these fails the build
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the reader's own, so that no page fetches anything from another site
  icon:
    logo: material/flashlight
  features: [content.code.copy, navigation.footer, navigation.sections, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: blue grey

plugins:
  - search:
      separator: '[\s\-,:.()`]+'  # so that "spawn" finds App.spawn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
