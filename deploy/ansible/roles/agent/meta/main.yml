---
dependencies: [host]
