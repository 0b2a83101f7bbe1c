from tones.conftest import filtered  # noqa: F401
