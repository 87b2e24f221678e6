"""The one exception that users are meant to read."""


class MicrodeltaError(ValueError):
    """Something the user can put right. The message names the cause and the next step."""


class NeedsForce(MicrodeltaError):
    """Going on would do a harm that the user has to accept first. Nothing has been changed."""

    def __init__(self, harm: str) -> None:
        super().__init__(
            f"{harm} Nothing was changed. To go on, add --force (in Python, force=True)."
        )
        self.harm = harm
