# Files are analysed together, so pre-commit must not split them among processes.
- id: resync
  name: resync check
  description: Report CUDA code that synchronizes by luck.
  entry: resync check --force-exclude
  language: python
  files: &sources '(?i)\.(cu|cuh|cuinc|cuinl|hip|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tcc|tpp|txx)$|(\.(py|pyx|pxi|ipynb)|\.(cu|cuh|hip|c|cc|cpp|cxx|h|hh|hpp|hxx|inl)\.(in|jinja|jinja2|j2|mako|template|tmpl))$'
  require_serial: true
- id: resync-fix
  name: resync fix
  description: Apply resync's safe fixes.
  entry: resync fix --force-exclude
  language: python
  files: *sources
  require_serial: true
