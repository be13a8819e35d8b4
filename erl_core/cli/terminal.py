"""Text that is safe to print. A message may quote a file, whose control characters must not reach the terminal."""


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
