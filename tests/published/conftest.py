import pytest

from goldless.paths import outputs_folder
from goldless.study import manifest


class Published:
    folder = outputs_folder() / "published"

    def table(self, name):
        return manifest.read_table(self.folder / "tables" / name)

    def path(self, name):
        return self.folder / name

    def parameters(self, notebook):
        return manifest.read(self.folder)["notebooks"][notebook]["parameters"]


@pytest.fixture
def published():
    return Published()
