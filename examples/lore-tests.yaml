card: mira.png
tests:
  - name: the lighthouse brings its last keeper
    text: Who keeps the lighthouse?
    fires: [Lighthouse, Tobias Wren]
    not: [Storms]
  - name: the logbook alone gives nothing away
    text: I read the logbook.
    only: []
  - name: the page comes up over two messages
    chat:
      - user: I read the logbook.
      - char: Did you? All of it?
    text: One page of the logbook is missing.
    fires: The missing page
