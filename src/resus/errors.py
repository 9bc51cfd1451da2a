"""The one error that is the caller's to fix."""


class InputError(ValueError):
    """The input or the call is at fault. Each problem gives its place, evidence and remedy."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(self.problems)
