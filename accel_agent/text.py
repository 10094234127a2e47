"""Keep text from devices, users and neighbours harmless in logs and on terminals."""


def printable(text: object, limit: int = 1000) -> str:
    """One line of at most `limit` characters, with control characters escaped."""
    line = "".join(
        char if char.isprintable() else char.encode("unicode_escape").decode()
        for char in str(text)[: limit + 1]
    )
    return line if len(line) <= limit else line[: limit - 3] + "..."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
