def tags() -> None:
    raise NotImplementedError
