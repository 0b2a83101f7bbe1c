"""docs/reference.md is generated from the descriptors."""

from paths import ROOT


def test_the_reference_is_current(pixtally):
    stored = (ROOT / "docs" / "reference.md").read_text()
    remedy = "run: build/cli/pixtally help --as markdown > docs/reference.md"
    assert stored == pixtally("help", "--as", "markdown").stdout, remedy
