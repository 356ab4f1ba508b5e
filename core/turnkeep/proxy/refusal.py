"""The proxy's own errors, in the form that OpenAI's clients show to their users."""

from starlette.responses import JSONResponse


class RefusalError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self) -> JSONResponse:
        error = {"message": f"Turnkeep proxy: {self}", "type": "turnkeep_proxy_error", "param": None, "code": None}
        return JSONResponse({"error": error}, self.status)
