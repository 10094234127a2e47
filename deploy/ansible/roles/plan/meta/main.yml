---
dependencies: [settings]
