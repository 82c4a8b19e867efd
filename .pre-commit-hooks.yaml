- id: tav-card-lint
  name: lint character cards
  description: Find what is invalid in cards, and what SillyTavern will silently do with them.
  entry: tav card lint --cards-only --format table
  language: python
  files: (?i)\.(png|apng|json|ya?ml|charx|webp|byaf|jpe?g|md)$
  require_serial: true
