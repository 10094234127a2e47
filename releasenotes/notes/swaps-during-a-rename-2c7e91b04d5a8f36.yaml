---
fixes:
  - |
    A card that is swapped while a server has a claim on it gets the hold ``changed``, even if its
    host was renamed or reinstalled with a new root provider since the last scan.
