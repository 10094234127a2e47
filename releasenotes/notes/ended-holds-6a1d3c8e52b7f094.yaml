---
upgrade:
  - |
    In ``device history``, the detail of a ``restored`` or ``enabled`` entry begins with
    ``the reason was:``, since it quotes a hold that has ended. If a script compares that detail
    with the one of the ``withheld`` or ``disabled`` entry, have it remove those words first.
