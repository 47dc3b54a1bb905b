"""An HTTP server with the bodies of Hugging Face's question-answering API."""

from qafast.integrations.server.app import create_app

__all__ = ["create_app"]
