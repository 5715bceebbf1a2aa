"""The two exceptions with a meaning. Any other is a fault, and only the log tells of it."""


class Refusal(Exception):
    """Says no, in words for the model or the page to read.

    A tool's result becomes an error with this text; a route answers `status` and `{code, detail}`.
    If the call has written already, it fails with this text instead, so that the writes are undone.
    """

    def __init__(self, detail: str, *, code: str = "refused", status: int = 400) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code
        self.status = status


class Problem(Exception):
    """The host said no. `code` is stable, such as `not_granted` or `quota_exceeded`."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(f"{code}: {detail}")
        self.code = code
        self.detail = detail
