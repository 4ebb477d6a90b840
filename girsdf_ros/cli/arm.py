def arm() -> None:
    raise NotImplementedError
