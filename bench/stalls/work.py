"""What a piece of heavy work is."""

from collections.abc import Callable

from company.folders import Company
from settings import Settings

Work = Callable[[], object]
# It makes what the work needs, which is not timed.
Piece = Callable[[Company, Settings], Work]
