"""The handlers of Cyborg's v2 API, which Nova and the stock clients call."""
