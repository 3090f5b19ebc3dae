"""Ways to get synthetic images. A new one is a `Source` in a file of its own, and a line here."""

from insuray.sources.cgan import Cgan
from insuray.sources.classical import Classical
from insuray.sources.cyclegan import CycleGan
from insuray.sources.dcgan import Dcgan
from insuray.sources.folder import FolderSource
from insuray.sources.fonts.source import Fonts
from insuray.sources.paste import Paste
from insuray.sources.render.source import Render
from insuray.sources.source import Source

SOURCES: dict[str, type[Source]] = {
    "cgan": Cgan,
    "classical": Classical,
    "cyclegan": CycleGan,
    "dcgan": Dcgan,
    "folder": FolderSource,
    "fonts": Fonts,
    "paste": Paste,
    "render": Render,
}
